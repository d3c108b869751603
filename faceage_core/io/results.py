"""The table that `analyze` writes: a row for each face, as CSV or JSON Lines."""

import csv
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from faceage_core.io.cells import FORMULA_STARTS, guarded

Row = dict[str, Any]

COLUMNS = (
    *("path", "frame", "time", "track", "x", "y", "width", "height", "score"),
    *("age", "age_low", "age_high", "gender", "gender_probability", "yaw", "pitch", "roll"),
    "status",
)
TRACK_COLUMNS = (
    *("path", "track", "first_frame", "last_frame", "start", "end", "frames"),
    *COLUMNS[COLUMNS.index("age") : -1],
)
_DECIMALS = {"start": 4, "end": 4, "score": 3, "gender_probability": 3}  # the others have one


def face_row(path: Path, face: object, columns: Sequence[str] = COLUMNS) -> Row:
    """Return a row with those of the face's attributes that are columns."""
    values = {name: value for name in columns if (value := getattr(face, name, None)) is not None}
    for name, value in values.items():
        if isinstance(value, float):
            values[name] = round(value, _DECIMALS.get(name, 1)) + 0.0  # never -0.0
    traits = {trait_column(name): each for name, each in getattr(face, "traits", {}).items()}
    if "status" in columns:
        values["status"] = "hidden" if getattr(face, "hidden", False) else "ok"
    return {"path": str(path), **values, **traits}


def trait_column(name: str) -> str:
    return (
        f"trait_{name}"
        if name in (*COLUMNS, *TRACK_COLUMNS) or name.startswith(FORMULA_STARTS)
        else name
    )


def result_suffix(path: Path) -> str:
    if path.suffix.lower() not in (".csv", ".jsonl"):
        raise ValueError(f"the output must end in .csv or .jsonl, not {path.name}")
    return path.suffix.lower()


@contextmanager
def result_writer(
    path: Path, columns: Sequence[str], kept: int = 0
) -> Iterator[Callable[[Row], object]]:
    """Give a function that writes one row at once, after the file's first `kept` bytes.

    Columns that a row lacks are empty.
    """
    if kept:
        os.truncate(path, kept)
    traits = set(columns) - {*COLUMNS, *TRACK_COLUMNS}
    with path.open("a" if kept else "w", 1, "utf-8", "surrogateescape", newline="") as file:
        if result_suffix(path) == ".jsonl":
            yield lambda row: print(json.dumps(dict.fromkeys(columns) | row), file=file)
        else:
            writer = csv.DictWriter(file, columns)
            if not kept:
                writer.writeheader()
            yield lambda row: writer.writerow(
                row
                | {"path": _as_text(row["path"])}
                | {name: guarded(row.get(name, "")) for name in traits}
            )


def _as_text(path: str) -> str:
    """Name the same file in a way that no spreadsheet takes for a formula."""
    return f"./{path}" if path.startswith((*FORMULA_STARTS, " ")) else path
