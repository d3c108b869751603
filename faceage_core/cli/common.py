"""Progress bars, messages and checks that several commands share."""

import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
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


def labels_with_ages(table: Path, aligned: bool, gender: bool = False) -> "list[Label]":
    from faceage_core.io.labels import read_labels

    labels = read_labels(table, eyes=False if aligned else None, gender=gender)
    if blank := [label.line for label in labels if math.isnan(label.age)]:
        note(f"{table}: leaving out {len(blank)} rows with no age, the first on line {blank[0]}")
    return [label for label in labels if not math.isnan(label.age)]


def check_output(output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any long work, an output that cannot be written or that is also an input."""
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"writing {output} would overwrite an input")
