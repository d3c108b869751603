"""Progress bars and messages that several commands share."""

import sys
from collections.abc import Iterable


def note(message: str) -> None:
    print(message, file=sys.stderr)


def progress_bar[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    """Show a progress bar while the items are used, if someone is watching."""
    if not sys.stderr.isatty():
        return items
    from rich import console, progress

    return progress.track(items, f"{description:<17}", total, console=console.Console(stderr=True))
