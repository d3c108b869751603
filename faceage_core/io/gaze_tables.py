"""Gaze tables: plain ones with `stimulus, subject, x, y`, and eye trackers' exports."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faceage_core.io.cells import column_key, unguarded
from faceage_core.io.eyelink import read_eyelink
from faceage_core.io.gaze_formats import (
    PLAIN,
    POINT_NAMES,
    PointColumns,
    mean_of_eyes,
    tracker_points,
)
from faceage_core.io.gaze_subjects import (
    find_subject_column,
    read_sessions,
    read_subjects,
    refuse_unnamed_subjects,
)
from faceage_core.io.lost_samples import Code, find_lost_codes, without_codes
from faceage_core.io.outputs import AnyPath
from faceage_core.io.tables import (
    MissingColumn,
    find_column,
    read_table,
    required_column,
    text_column,
    write_table,
)

Array = NDArray[np.float64]

_STIMULI = (
    *("stimulus", "stimulus_id", "stimulus_name", "StimuliName", "MediaName", "MEDIA_NAME"),
    *("Presented Stimulus name", "Presented Media name"),
)
_NO_POINTS = "there is no column named x, nor any eye tracker's; name the two with --xy-columns X Y"


@dataclass(frozen=True, slots=True, eq=False)
class Gaze:
    """Rows of gaze.

    Attributes
    ----------
    stimuli : sequence of str, or None
        None if the table does not tell them apart. A blank one is no stimulus.
    subjects : sequence of str
    points : ndarray, shape (rows, 2)
        NaN where a point is missing.
    tables : sequence of DataFrame
        That the rows came from.
    sessions : sequence of str, or None
        Each of a subject's sessions has a mapping of its own.
    lost_codes : collection of (x, y)
        The constants that stood for lost samples in the tables.
    """

    stimuli: Sequence[str] | None
    subjects: Sequence[str]
    points: Array
    tables: Sequence[pd.DataFrame] = ()
    sessions: Sequence[str] | None = None
    lost_codes: Collection[Code] = ()

    def stimulus_names(self) -> list[str]:
        """List the stimuli, and refuse a table that names none.

        Returns
        -------
        list of str
            Each once, in order.
        """
        if not (names := [name for name in dict.fromkeys(self.stimuli or ()) if name]):
            raise ValueError("no column names the stimuli; give --stimulus-column")
        return names


class GazeColumns(NamedTuple):
    """The columns to read where they are not the usual ones.

    Attributes
    ----------
    xy : (str, str), optional
    stimulus, subject, session : str, optional
    """

    xy: tuple[str, str] | None = None
    stimulus: str | None = None
    subject: str | None = None
    session: str | None = None


USUAL_COLUMNS = GazeColumns()


def read_gaze(
    *paths: AnyPath,
    columns: GazeColumns = USUAL_COLUMNS,
    or_usual: bool = False,
) -> Gaze:
    """Read tables one after another. One with no subject column is a subject, named by its file.

    Parameters
    ----------
    *paths : path-like
        Plain tables, eye trackers' exports, or EyeLink `.asc` recordings.
    columns : GazeColumns
    or_usual : bool
        Whether a table may lack the given `columns` and have the usual ones, as templates may.

    Returns
    -------
    Gaze

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "ann.csv").write_text("stimulus,yaw,pitch\\ncat,3,-2\\ncat,,")
    ...     gaze = read_gaze(Path(folder, "ann.csv"), columns=GazeColumns(xy=("yaw", "pitch")))
    >>> gaze.subjects, gaze.points.tolist()
    (['ann', 'ann'], [[3.0, -2.0], [nan, nan]])
    """
    stems = Counter(Path(path).stem for path in paths)
    parts = []
    for path in map(Path, paths):
        table = _read_table(path, columns)
        own_columns = _present(table, columns) if or_usual else columns
        parts.append(_as_gaze(table, own_columns, str(path) if stems[path.stem] > 1 else path.stem))

    unnamed = [path for path, part in zip(paths, parts, strict=True) if part.stimuli is None]
    if 0 < len(unnamed) < len(parts):
        raise ValueError(f"{unnamed[0]} has no stimulus column, but the other tables do")
    codes = {code for part in parts for code in part.lost_codes}
    return Gaze(
        stimuli=[name for part in parts for name in part.stimuli or ()] or None,
        subjects=[subject for part in parts for subject in part.subjects],
        points=without_codes(np.concatenate([part.points for part in parts]), codes),
        tables=[table for part in parts for table in part.tables],
        sessions=[session for part in parts for session in part.sessions or ()],
        lost_codes=codes,
    )


def before_and_after(gaze: Gaze, xy: tuple[str, str] | None = None) -> tuple[Array, Array] | None:
    """Read both sets of points of tables that `gaze calibrate` wrote.

    Parameters
    ----------
    gaze : Gaze
    xy : (str, str), optional
        The columns of the signal, if they are not usual ones.

    Returns
    -------
    (before, after) of ndarray, shape (rows, 2), or None
        None if a table is not such an output, or its signal cannot be found.
    """
    if not gaze.tables or not all(map(_is_calibrated, gaze.tables)):
        return None
    signals = []
    for table in gaze.tables:
        columns = PointColumns(*xy) if xy else PointColumns("raw_x", "raw_y")
        eyes = None if xy else tracker_points(table)
        if not eyes and not columns.are_in(table):
            return None
        signals.append(mean_of_eyes(eyes or [columns.read(table)]))
    after = np.concatenate([PLAIN.read(table) for table in gaze.tables])
    return np.where(np.isnan(after), np.nan, np.concatenate(signals)), after


def write_gaze(path: AnyPath, gaze: Gaze, results: Mapping[str, Iterable[Any]]) -> None:
    """Write each row with all its cells, and then the results.

    Parameters
    ----------
    path : path-like
    gaze : Gaze
    results : mapping of str to iterable
        A value for each row. A column that has a result's name gets `raw_` in front, so that
        nothing is lost.
    """
    headers = [_kept_columns(table, results) for table in gaze.tables]
    kept = list(dict.fromkeys(column for header in headers for column in header))
    identities = {"stimulus": gaze.stimuli, "subject": gaze.subjects}
    added: dict[str, Iterable[Any]] = {
        name: cells for name, cells in identities.items() if cells and _Column(name, 0) not in kept
    }
    added.update(results)

    def kept_rows() -> Iterator[list[str]]:
        first = 0
        for table, header in zip(gaze.tables, headers, strict=True):
            cells = np.full((len(table), len(kept)), "", object)
            for name, values in identities.items():  # which only some of the tables may have
                if values and _Column(name, 0) in kept:
                    cells[:, kept.index(_Column(name, 0))] = values[first : first + len(table)]
            cells[:, [kept.index(column) for column in header]] = table.to_numpy(object)
            first += len(table)
            yield from cells.tolist()

    rows = zip(kept_rows(), zip(*added.values(), strict=True), strict=True)
    names = [*(column.name for column in kept), *added]
    write_table(path, names, ([*old, *new] for old, new in rows))


def group_rows[Key: Hashable](keys: Iterable[Key]) -> dict[Key, NDArray[np.intp]]:
    """Find the rows of each key.

    Parameters
    ----------
    keys : iterable
        One for each row.

    Returns
    -------
    dict
        From each key, in order of appearance, to the positions at which it stands.
    """
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return {key: np.array(own, np.intp) for key, own in rows.items()}


def _read_table(path: Path, columns: GazeColumns) -> pd.DataFrame:
    if path.suffix.lower() == ".asc":
        return read_eyelink(path)
    try:
        table = read_table(path, [*(columns.xy or ()), *POINT_NAMES])
    except MissingColumn as error:
        if columns.xy:
            raise
        raise MissingColumn(f"{path}: {_NO_POINTS}") from error
    if table.empty:
        raise ValueError(f"{path} has no rows")
    return table


def _present(table: pd.DataFrame, columns: GazeColumns) -> GazeColumns:
    """Keep the columns that the table has. Calibrated points come before the signal beside them."""

    def if_present(name: str | None) -> str | None:
        return find_column(table, name) if name else None

    has_xy = columns.xy and if_present(columns.xy[0]) and not _is_calibrated(table)
    return GazeColumns(
        xy=columns.xy if has_xy else None,
        stimulus=if_present(columns.stimulus),
        subject=if_present(columns.subject),
        session=if_present(columns.session),
    )


def _is_calibrated(table: pd.DataFrame) -> bool:
    return all(find_column(table, name) for name in ("x", "y", "uncertainty", "calibration"))


def _as_gaze(table: pd.DataFrame, columns: GazeColumns, file_subject: str) -> Gaze:
    export = None if columns.xy or _is_calibrated(table) else tracker_points(table)
    if not (export or columns.xy or PLAIN.are_in(table)):
        raise MissingColumn(f"{table.attrs['path']}: {_NO_POINTS}")
    eyes = export or [(PointColumns(*columns.xy) if columns.xy else PLAIN).read(table)]

    stimulus_column = columns.stimulus or find_column(table, *_STIMULI)
    stimuli = list(map(unguarded, text_column(table, stimulus_column))) if stimulus_column else []
    if columns.subject:
        subject_column: str | None = required_column(table, columns.subject)
    else:
        subject_column = find_subject_column(table)
    sessions = read_sessions(table, columns.session, subject_column)
    if subject_column:
        subjects = read_subjects(table, subject_column)
    else:
        subjects = [file_subject] * len(table)

    recordings = group_rows(zip(subjects, sessions, strict=True)).values()
    codes = {code for eye in eyes for rows in recordings for code in find_lost_codes(eye[rows])}
    points = mean_of_eyes([without_codes(eye, codes) for eye in eyes])
    if stimuli and not (export or subject_column or len(recordings) > 1):
        refuse_unnamed_subjects(table, stimuli, points)
    return Gaze(stimuli if any(stimuli) else None, subjects, points, [table], sessions, codes)


class _Column(NamedTuple):
    name: str
    twins_before: int  # earlier columns with the same name


def _kept_columns(table: pd.DataFrame, results: Collection[str]) -> list[_Column]:
    """Name each column as the output will."""
    columns, counts = [], Counter[str]()
    for name in table.columns:
        key = base = column_key(name)
        while base.startswith("raw_"):
            base = base.removeprefix("raw_")
        if base in results:
            name = f"raw_{key}"
        elif key in ("stimulus", "subject"):
            name = key
        columns.append(_Column(name, counts[name]))
        counts[name] += 1
    return columns
