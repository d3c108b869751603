"""Gaze tables: plain ones with `stimulus, subject, x, y`, and eye trackers' exports."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faceage_core.io.cells import column_key, unguarded
from faceage_core.io.eyelink import read_eyelink
from faceage_core.io.tables import (
    find_column,
    number_column,
    read_table,
    row_error,
    text_column,
    write_table,
)

# Ours, then Data Viewer's, Tobii Studio's and Gazepoint's.
_COORDINATES = {
    "x": "y",
    "CURRENT_FIX_X": "CURRENT_FIX_Y",
    "MappedFixationPointX": "MappedFixationPointY",
    "FPOGX": "FPOGY",
}
_SUBJECTS = ("subject", "participant", "RECORDING_SESSION_LABEL")
_STIMULI = ("stimulus", "StimuliName", "MEDIA_NAME")
_MISSING = ("", ".", "na", "n/a", "#n/a", "nan", "null", "none")


@dataclass(frozen=True, slots=True)
class Gaze:
    """Rows of gaze. A point is NaN where it is missing.

    `stimuli` is None if the table does not tell them apart, and a blank one is no stimulus.
    """

    stimuli: Sequence[str] | None
    subjects: Sequence[str]
    points: NDArray[np.float64]
    tables: Sequence[pd.DataFrame] = ()  # that the rows came from


def read_gaze(
    *paths: str | os.PathLike[str], stimulus_column: str | None = None, or_usual: bool = False
) -> Gaze:
    """Read tables one after another. One with no subject column is a subject, named by its file.

    A table must have the `stimulus_column` if one is given, unless `or_usual` allows another.
    """
    stimuli: list[list[str] | None] = []
    subjects, points, tables = [], [], []
    stems = Counter(Path(path).stem for path in paths)
    for path in map(Path, paths):
        is_eyelink = path.suffix.lower() == ".asc"
        tables.append(
            table := read_eyelink(path) if is_eyelink else read_table(path, [*_COORDINATES])
        )
        if table.empty:
            raise ValueError(f"{path} has no rows")
        points.append(_points(table))
        subjects += _subjects(table, str(path) if stems[path.stem] > 1 else path.stem)
        keys = [stimulus_column, *_STIMULI * or_usual] if stimulus_column else _STIMULI
        named = (stimulus_column and not or_usual) or find_column(table, *keys) is not None
        stimuli.append(list(map(unguarded, text_column(table, *keys))) if named else None)
    if None in stimuli and any(stimuli):
        raise ValueError(
            f"{paths[stimuli.index(None)]} has no stimulus column, but the other tables do"
        )
    joined = [name for names in stimuli for name in names or ()]
    return Gaze(joined or None, subjects, np.concatenate(points), tables)


def points_before(gaze: Gaze) -> NDArray[np.float64] | None:
    """Return the points that calibration started from, if all the tables came from one."""
    others = {"raw_x": "raw_y"} | dict(list(_COORDINATES.items())[1:])
    if any(
        find_column(t, "calibration") is None or find_column(t, *others) is None
        for t in gaze.tables
    ):
        return None
    return np.concatenate([_points(table, others) for table in gaze.tables])


def write_gaze(path: Path, gaze: Gaze, results: Mapping[str, Iterable[Any]]) -> None:
    """Write each row with all its cells, and then the results.

    A column that has a result's name gets `raw_` in front, so that nothing is lost.
    """
    headers = [_kept_names(table, results) for table in gaze.tables]
    names = list(dict.fromkeys(name for header in headers for name in header))
    identities = {"stimulus": gaze.stimuli, "subject": gaze.subjects}
    added = {name: cells for name, cells in identities.items() if cells and (name, 0) not in names}
    added_columns: dict[str, Iterable[Any]] = {**added, **results}

    def kept() -> Iterable[list[str]]:
        for table, header in zip(gaze.tables, headers, strict=True):
            places = [header.index(name) if name in header else None for name in names]
            yield from (
                ["" if at is None else row[at] for at in places]
                for row in table.to_numpy().tolist()
            )

    rows = zip(kept(), zip(*added_columns.values(), strict=True), strict=True)
    write_table(
        path, [*(name for name, _ in names), *added_columns], ([*old, *new] for old, new in rows)
    )


def _kept_names(table: pd.DataFrame, results: Iterable[str]) -> list[tuple[str, int]]:
    """Name each column, and count the earlier ones with that name."""
    names: list[tuple[str, int]] = []
    for name in table.columns:
        base = column_key(name)
        while base.startswith("raw_"):
            base = base.removeprefix("raw_")
        if base in results:
            name = f"raw_{column_key(name)}"
        elif column_key(name) in ("stimulus", "subject"):
            name = column_key(name)
        names.append((name, sum(name == earlier for earlier, _ in names)))
    return names


def _points(
    table: pd.DataFrame, coordinates: Mapping[str, str] = _COORDINATES
) -> NDArray[np.float64]:
    x = next(name for name in coordinates if find_column(table, name) is not None)
    points = np.column_stack([number_column(table, name, _MISSING) for name in (x, coordinates[x])])
    missing = np.isnan(points).any(axis=1)
    if x == "MappedFixationPointX":
        missing |= (points == 0).all(axis=1)
    if x == "FPOGX" and find_column(table, "FPOGV") is not None:
        missing |= np.array(number_column(table, "FPOGV", _MISSING)) != 1
    points[missing] = np.nan
    return points


def _subjects(table: pd.DataFrame, otherwise: str) -> list[str]:
    if find_column(table, *_SUBJECTS) is None:
        return [otherwise] * len(table)
    subjects = text_column(table, *_SUBJECTS)
    if "" in subjects:
        raise row_error(table, subjects.index(""), "the subject is blank")
    return list(map(unguarded, subjects))
