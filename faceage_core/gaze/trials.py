"""What a calibrator learns from: a viewer's points on a stimulus, and where others looked."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

_MOST_TEMPLATES = 400  # more are merged
_CELL = 0.08  # of their spread
_WILD = 25  # times the span of the middle 80% of the points


class Trial(NamedTuple):
    """(n, 2) points in order of time, (m, 2) templates, and optionally (m,) weights."""

    points: Array
    templates: Array
    weights: Array | None = None

    def without_missing_templates(self) -> "Trial":
        if (known := np.isfinite(self.templates)).all():
            return self
        rows = known.all(axis=1)
        return Trial(
            self.points, self.templates[rows], None if self.weights is None else self.weights[rows]
        )


def as_points(name: str, values: ArrayLike) -> Array:
    points = np.asarray(values, float)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"{name} must have shape (n, 2), not {points.shape}")
    return points


def usable(points: Array) -> NDArray[np.bool_]:
    """Mark the points that are neither missing nor wild, as trackers' codes for a blink are."""
    known = np.isfinite(points[:, 0] + points[:, 1])
    ordered = np.sort(points[known], axis=0)
    if len(ordered) < 10:
        return known
    low, high = ordered[len(ordered) // 10], ordered[-1 - len(ordered) // 10]
    reach = np.where(high > low, _WILD * (high - low), np.inf)
    inside = (points >= low - reach) & (points <= high + reach)
    return np.asarray(known & inside[:, 0] & inside[:, 1])


def merged(templates: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return templates and weights that add up to one, with close ones merged if there are many."""
    weights = (
        np.full(len(templates), 1 / len(templates)) if weights is None else weights / weights.sum()
    )
    if len(templates) <= _MOST_TEMPLATES:
        return templates, weights
    offsets = templates - weights @ templates
    cell = _CELL * math.sqrt((weights @ offsets**2).mean()) or 1
    _, cells = np.unique(np.floor(offsets / cell) @ (1, 2**26), return_inverse=True)
    totals = np.asarray(np.bincount(cells, weights), float)
    sums = np.column_stack([np.bincount(cells, weights * axis) for axis in templates.T])
    return sums[totals > 0] / totals[totals > 0, None], totals[totals > 0]


def independence(scores: Array) -> float:
    """Return the share of a fixation that each of these standard scores is worth, at most one.

    Dense samples repeat each other, which shows in their correlation with the next sample.
    """
    steps = scores[1:] - scores[:-1]
    change = float(np.vdot(steps, steps)) / (4 * len(steps))  # one minus that correlation
    return min(4 * change / max(2 - change, 1), 1)
