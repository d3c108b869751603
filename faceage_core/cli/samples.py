"""From a label table to what a model takes, with a message for every row that is left out."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from faceage_core.cli.common import note, progress_bar
from faceage_core.faces.crops import Framing, Place
from faceage_core.faces.labelled import labelled_crops
from faceage_core.io.images import Pixels
from faceage_core.io.labels import Label, read_labels


def usable_labels(
    table: Path, aligned: bool, needs: Sequence[str] = ("age",), **columns: Any
) -> list[Label]:
    """Return the rows that give each needed field of `Label`. `columns` go to `read_labels`."""
    labels = read_labels(table, eyes=False if aligned else None, age="age" in needs, **columns)
    for field in needs:
        name = columns["trait"] if field == "trait" else field
        blank = [label.line for label in labels if _is_blank(getattr(label, field))]
        if len(blank) == len(labels):
            raise ValueError(f"{table} has no usable row with a value for {name}")
        if blank:
            note(
                f"{table}: leaving out {len(blank)} rows with no {name},"
                f" the first on line {blank[0]}"
            )
        labels = [label for label in labels if not _is_blank(getattr(label, field))]
    return labels


def _is_blank(value: str | float | None) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def faces_of(
    table: Path, labels: list[Label], framing: Framing, place: Place
) -> tuple[Pixels, list[Label]]:
    """Return the faces and their rows."""
    faces, labels, faceless = labelled_crops(progress_bar(labels, "Reading faces"), framing, place)
    for label in faceless:
        _leave_out(table, label, "no face found")
    return faces, _some(table, labels)


def expressions_of(
    table: Path, labels: list[Label], frame_size: tuple[int, int] | None, volume: bool
) -> tuple[list[Any], list[Label]]:
    """Return the clips' expressions and their rows."""
    from faceage_core.dynamics.sources import read_expressions

    if absent := [label for label in labels if not label.path.is_file()]:
        raise ValueError(f"{table}: line {absent[0].line}: there is no file {absent[0].path}")
    results = read_expressions([label.path for label in labels], frame_size, volume)
    expressions, found = [], []
    for result, label in zip(
        progress_bar(results, "Tracking clips", len(labels)), labels, strict=True
    ):
        if isinstance(result, ValueError) or result.phases is None:
            _leave_out(
                table, label, result if isinstance(result, ValueError) else "no expression found"
            )
        else:
            expressions.append(result)
            found.append(label)
    return expressions, _some(table, found)


def _leave_out(table: Path, label: Label, cause: object) -> None:
    note(f"{table}: line {label.line}: {label.path}: {cause}, so it is left out")


def _some(table: Path, labels: list[Label]) -> list[Label]:
    if not labels:
        raise ValueError(f"no row of {table} gives a face")
    return labels
