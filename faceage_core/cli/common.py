"""Progress bars, messages and checks that several commands share."""

import math
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from faceage_core.faces.crops import Framing, Place
    from faceage_core.io.images import Pixels
    from faceage_core.io.labels import Label

Item = TypeVar("Item")


def note(message: str) -> None:
    print(message, file=sys.stderr)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Show a progress bar while the items are used, if someone is watching."""
    if not sys.stderr.isatty():
        return items
    from rich import console, progress

    return progress.track(items, f"{description:<17}", total, console=console.Console(stderr=True))


def labels_with_ages(
    table: Path,
    aligned: bool,
    gender: bool = False,
    trait: str | None = None,
    needs_trait: bool = True,
) -> "list[Label]":
    """Return the rows that give an age, and the named trait if it is needed."""
    from faceage_core.io.labels import read_labels

    labels = read_labels(table, eyes=False if aligned else None, gender=gender, trait=trait)
    labels = rows_with("age", table, labels, lambda label: not math.isnan(label.age))
    return (
        rows_with(trait, table, labels, lambda label: label.trait)
        if trait and needs_trait
        else labels
    )


def rows_with(
    column: str, table: Path, labels: "list[Label]", has_it: "Callable[[Label], object]"
) -> "list[Label]":
    if blank := [label.line for label in labels if not has_it(label)]:
        if len(blank) == len(labels):
            raise ValueError(f"{table} has no usable row with a value for {column}")
        note(
            f"{table}: leaving out {len(blank)} rows with no {column}, the first on line {blank[0]}"
        )
    return [label for label in labels if has_it(label)]


def faces_of(
    table: Path, labels: "list[Label]", framing: "Framing", place: "Place"
) -> "tuple[Pixels, list[Label]]":
    """Return the faces and their rows, and name the rows whose photo shows none."""
    from faceage_core.faces.labelled import labelled_crops

    faces, labels, faceless = labelled_crops(track(labels, "Reading faces"), framing, place)
    for label in faceless:
        note(f"{table}: line {label.line}: {label.path}: no face found, so it is left out")
    return faces, labels


def check_plot(plot: Path, others: Iterable[Path | None]) -> None:
    check_output(plot, others)
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"the plot must end in .png, .svg or .pdf, not {plot.name}")


def check_output(output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any long work, an output that cannot be written or that is also an input."""
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"writing {output} would overwrite an input")
