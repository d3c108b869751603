"""Whose gaze each row of a table is, and from which session."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faceage_core.io.cells import column_key, unguarded
from faceage_core.io.tables import find_column, row_error, text_column

_NUMBERED = "(id|name|nr|no|num|number|code|label|index|idx)"
# These match a column's letters alone, and come in order of preference.
_SUBJECTS = (
    "subject",
    "participant",
    f"(subject|participant|subj|sub|observer|viewer|respondent){_NUMBERED}?",
    "recordingsessionlabel",
    f"(user|worker|wearer){_NUMBERED}|pid|ppid|ppn|pp",
    "recording(id|name)",
)
_SESSIONS = f"(session|sess|ses|recording|visit){_NUMBERED}?|recordingsessionlabel"

_FEWEST_ROWS = 5  # that a subject typically has on a stimulus
_OWN_VARIANCE = 0.05  # of all; below it, a group's rows are one fixation and not one subject


def find_subject_column(table: pd.DataFrame) -> str | None:
    """Look for the column that says whose gaze it is.

    Parameters
    ----------
    table : DataFrame

    Returns
    -------
    str or None
    """
    for pattern in _SUBJECTS:
        for name in _matching(table, pattern):
            return find_column(table, name)  # which refuses twins
    return None


def read_subjects(table: pd.DataFrame, column: str) -> list[str]:
    """Read each row's subject, and refuse a blank one.

    Parameters
    ----------
    table : DataFrame
    column : str

    Returns
    -------
    list of str
    """
    subjects = text_column(table, column)
    if "" in subjects:
        raise row_error(table, subjects.index(""), "the subject is blank")
    return list(map(unguarded, subjects))


def read_sessions(table: pd.DataFrame, column: str | None, subject_column: str | None) -> list[str]:
    """Read each row's session.

    Parameters
    ----------
    table : DataFrame
    column : str or None
        None joins all the usual ones.
    subject_column : str or None
        It is not a session too.

    Returns
    -------
    list of str
        Blank if no column names any.
    """
    names = [column] if column else _matching(table, _SESSIONS)
    columns = [text_column(table, name) for name in names if name != subject_column]
    if not columns:
        return [""] * len(table)
    return [" ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


def refuse_unnamed_subjects(
    table: pd.DataFrame,
    stimuli: Sequence[str],
    points: NDArray[np.float64],
) -> None:
    """Refuse to take a table for one subject's if another of its columns seems to name several.

    Parameters
    ----------
    table : DataFrame
    stimuli : sequence of str
    points : ndarray, shape (rows, 2)
    """
    shown, _ = pd.factorize(np.array(stimuli, object))
    for place, name in enumerate(table.columns):
        groups, values = pd.factorize(table.iloc[:, place])
        if _are_viewers(groups, shown, points):
            raise ValueError(
                f"{table.attrs['path']}: the {len(values):,} values of the column {name!r} look"
                " like subjects, since each sees the same stimuli in turn. Name it with"
                " --subject-column or, if these are one person's sessions, with --session-column"
            )


def _matching(table: pd.DataFrame, pattern: str) -> list[str]:
    letters = {name: re.sub("[^a-z]", "", column_key(name)) for name in table.columns}
    return [name for name in letters if re.fullmatch(pattern, letters[name])]


def _are_viewers(
    groups: NDArray[np.intp], shown: NDArray[np.intp], points: NDArray[np.float64]
) -> bool:
    """Tell whether each group looks around most stimuli once, in one unbroken run of rows."""
    stimulus_count, group_count = shown.max() + 1, groups.max() + 1
    pairs = groups * stimulus_count + shown
    sizes = np.unique(pairs, return_counts=True)[1]
    runs = 1 + np.count_nonzero(np.diff(pairs))
    is_crossed = len(sizes) >= 1.5 * max(stimulus_count, group_count)
    if not is_crossed or runs > len(sizes) or np.median(sizes) < _FEWEST_ROWS:
        return False
    gaze = pd.DataFrame(points)
    return bool(gaze.groupby(pairs).var().mean().sum() > _OWN_VARIANCE * gaze.var().sum())
