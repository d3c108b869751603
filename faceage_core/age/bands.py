"""The names of age groups."""

from collections.abc import Sequence
from itertools import pairwise

DECADES = tuple(range(0, 90, 10))


def group_names(starts: Sequence[int]) -> list[str]:
    """Return names such as "20-29" and "80+", given each group's first age."""
    return [f"{first}-{after - 1}" for first, after in pairwise(starts)] + [f"{starts[-1]}+"]
