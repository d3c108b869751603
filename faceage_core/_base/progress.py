"""How long work reports its steps."""

from collections.abc import Callable, Iterable
from typing import Any

# Yields the steps while showing progress under a description.
Progress = Callable[[Iterable[Any], str], Iterable[Any]]


def no_progress(steps: Iterable[Any], description: str) -> Iterable[Any]:
    return steps
