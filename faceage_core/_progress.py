"""How long work reports its steps."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

# Yields the steps while showing progress under a description.
Track = Callable[[Sequence[Any], str], Iterable[Any]]


def untracked(steps: Sequence[Any], description: str) -> Iterable[Any]:
    return steps
