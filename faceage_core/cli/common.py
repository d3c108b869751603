"""Progress bars, messages and checks that several commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")


def note(message: str) -> None:
    print(message, file=sys.stderr)


def progress_bar(
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    """Show a progress bar while the items are used, if someone is watching."""
    if not sys.stderr.isatty():
        return items
    from rich import console, progress

    return progress.track(items, f"{description:<17}", total, console=console.Console(stderr=True))


def check_plot(plot: Path, others: Iterable[Path | None]) -> None:
    check_output(plot, others)
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"the plot must end in .png, .svg or .pdf, not {plot.name}")


def check_output(output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any long work, an output that cannot be written or that is also an input."""
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no folder {output.parent}")
    exists = output.exists()
    if any(
        path == output or (exists and path and path.exists() and output.samefile(path))
        for path in inputs
    ):
        raise ValueError(f"writing {output} would overwrite an input")
