"""Training age models on a user's table, and the recipes of the shipped nets."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

# Yields the steps while showing progress under a description.
Track = Callable[[Sequence[Any], str], Iterable[Any]]
