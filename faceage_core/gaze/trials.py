"""What a calibrator learns from: a viewer's points on a stimulus, and where others looked."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
WeightedTemplates = tuple[Array, Array]  # (m, 2) points and (m,) weights

_MOST_TEMPLATES = 400  # more are merged
_CELL = 0.08  # of their spread
_CELLS_A_ROW = 2**26  # more than any templates span
_WILD = 25  # times the span of the middle 80% of the points


class Trial(NamedTuple):
    """One viewer's look at one stimulus.

    Attributes
    ----------
    points : ndarray, shape (n, 2)
        The viewer's signal, in order of time.
    templates : ndarray, shape (m, 2)
        Where others looked.
    weights : ndarray, shape (m,), optional
        Of the templates; equal by default.
    """

    points: Array
    templates: Array
    weights: Array | None = None

    def without_missing_templates(self) -> Trial:
        """Leave out the templates that hold NaN.

        Returns
        -------
        Trial
        """
        is_known = np.isfinite(self.templates)
        if is_known.all():
            return self
        rows = is_known.all(axis=1)
        weights = None if self.weights is None else self.weights[rows]
        return Trial(self.points, self.templates[rows], weights)


def owners_of(trials: Sequence[Trial]) -> Indices:
    """Number the trial of each of a viewer's points.

    Parameters
    ----------
    trials : sequence of Trial

    Returns
    -------
    ndarray of int, shape (points,)
    """
    return np.repeat(np.arange(len(trials)), [len(trial.points) for trial in trials])


def trials_within(trials: Sequence[Trial], rows: Indices) -> list[Trial]:
    """Keep some of a viewer's points.

    Parameters
    ----------
    trials : sequence of Trial
    rows : ndarray of int
        Rising places among the points of all the trials.

    Returns
    -------
    list of Trial
        Those that have any points left.
    """
    points = np.concatenate([trial.points for trial in trials])[rows]
    places, firsts = np.unique(owners_of(trials)[rows], return_index=True)
    pieces = zip(places.tolist(), np.split(points, firsts[1:]), strict=True)
    return [trials[place]._replace(points=own) for place, own in pieces]


def as_points(name: str, values: ArrayLike) -> Array:
    """Check that values are points.

    Parameters
    ----------
    name : str
        For the error.
    values : array-like

    Returns
    -------
    ndarray, shape (n, 2)
    """
    points = np.asarray(values, float)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"{name} must have shape (n, 2), not {points.shape}")
    return points


def usable(points: Array) -> NDArray[np.bool_]:
    """Mark the points that are neither missing nor wildly far from the rest.

    Parameters
    ----------
    points : ndarray, shape (n, 2)

    Returns
    -------
    ndarray of bool, shape (n,)
    """
    is_known = np.isfinite(points[:, 0] + points[:, 1])
    ordered = np.sort(points[is_known], axis=0)
    tenth = len(ordered) // 10
    if not tenth:
        return is_known
    low, high = ordered[tenth], ordered[-1 - tenth]
    reach = np.where(high > low, _WILD * (high - low), np.inf)
    inside = (points >= low - reach) & (points <= high + reach)
    return np.asarray(is_known & inside[:, 0] & inside[:, 1])


def merged(templates: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Merge close templates if there are many.

    Parameters
    ----------
    templates : ndarray, shape (m, 2)
    weights : ndarray, shape (m,), optional

    Returns
    -------
    templates : ndarray, shape (k, 2)
    weights : ndarray, shape (k,)
        They add up to one.
    """
    if weights is None:
        weights = np.full(len(templates), 1 / len(templates))
    else:
        weights = weights / weights.sum()
    if len(templates) <= _MOST_TEMPLATES:
        return templates, weights
    cells = grid_cells(templates, weights)
    totals = np.asarray(np.bincount(cells, weights), float)
    sums = np.column_stack([np.bincount(cells, weights * axis) for axis in templates.T])
    return sums[totals > 0] / totals[totals > 0, None], totals[totals > 0]


def grid_cells(templates: Array, weights: Array, coarseness: int = 1) -> Indices:
    """Lay a grid over templates, too fine to blur them unless it is made coarser.

    Parameters
    ----------
    templates : ndarray, shape (m, 2)
    weights : ndarray, shape (m,)
        They add up to one.
    coarseness : int
        Makes the cells that many times wider.

    Returns
    -------
    ndarray of int, shape (m,)
        Each template's cell. Only those that hold any are numbered.
    """
    offsets = templates - weights @ templates
    side = coarseness * _CELL * math.sqrt((weights @ offsets**2).mean()) or 1
    _, cells = np.unique(np.floor(offsets / side) @ (1, _CELLS_A_ROW), return_inverse=True)
    return cells


def independence(scores: Array) -> float:
    """Estimate what share of a fixation each sample is worth.

    Dense samples repeat each other, which shows in their correlation with the next sample.

    Parameters
    ----------
    scores : ndarray, shape (n, 2)
        Standard scores, in order of time.

    Returns
    -------
    float
        At most one.
    """
    steps = scores[1:] - scores[:-1]
    change = float(np.vdot(steps, steps)) / (4 * len(steps))  # one minus that correlation
    return min(4 * change / max(2 - change, 1), 1)
