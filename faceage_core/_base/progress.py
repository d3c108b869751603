"""How long work reports its steps."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

# Yields the steps while showing progress under a description.
Progress = Callable[[Sequence[Any], str], Iterable[Any]]


def no_progress(steps: Sequence[Any], description: str) -> Iterable[Any]:
    return steps
