"""The likeliest mappings of viewers' standard scores, and how sure they are.

A mapping here is (..., 2, 3): a row for each axis, applied to (x, y, 1).
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceage_core.gaze.scores import Scores
from faceage_core.gaze.trials import Array
from faceage_core.kernels import Densities

_STARTS, _TURNED_STARTS, _START_SPREAD = 48, 4, 0.4
_FIRST_WIDTH, _LEAST_WIDTH = 0.15, 0.12  # of a template's bump, in the templates' spread
_ROUNDS, _LAST_ROUNDS = 10, 30
_MIRROR_COST = 8  # the log-likelihood that a mirrored or swapped axis must gain
_MANY_POINTS = 30  # with far more, the peak is better than the mean of the starts
_NOISY = 0.7  # a width at which samples count half
_CHANCE_GAIN = 0.15  # a point, between two orientations when the templates are of other stimuli
_NUDGE = 0.05


class Search(NamedTuple):
    """Each has a row for each viewer."""

    mapping: Array
    variance: Array  # of each of its numbers
    widths: Array  # (2,): how far the points scatter around the templates
    gain_over_given: Array  # in log-likelihood
    gain_over_opposite: Array  # the mapping turned by half a circle, less what chance would give
    worth: Array  # the number of fixations that the points amount to


def free_numbers(affine: bool) -> NDArray[np.bool_]:
    return np.array([(1, affine, 1), (affine, 1, 1)], bool)


def search(
    viewers: Sequence[Scores], given: Array, affine: bool, mirrored: bool, workers: int | None
) -> Search:
    """Climb from many starts, and average the best orientation's ends by their likelihood."""
    points, templates, sizes, _, frames = zip(*viewers, strict=True)
    spreads = np.array(frames)[:, 1]
    roundness = np.sqrt(np.square(spreads).mean(axis=1, keepdims=True)) / spreads
    densities = Densities(points, templates, sizes, _LEAST_WIDTH * roundness, affine, workers)
    starts, orientations = _starts(affine)
    ends, widths, scores = densities.climb(starts[None], _FIRST_WIDTH * roundness[:, None], _ROUNDS)

    # Noise in a signal drifts slowly, so its samples hold less evidence than their number says.
    each = np.arange(len(viewers))
    trust = 1 / (1 + (widths[each, scores.argmax(axis=1)].max(axis=1, keepdims=True) / _NOISY) ** 4)
    scores = scores * trust
    best = (scores - np.where(orientations > 0, _MIRROR_COST if mirrored else np.inf, 0)).argmax(
        axis=1
    )
    lags, own = scores - scores[each, best, None], orientations[best, None]
    votes = np.exp(np.where(orientations == own, lags, -np.inf))
    votes /= votes.sum(axis=1, keepdims=True)
    mean = np.einsum("vs,vsij->vij", votes, ends)
    variance = np.einsum("vs,vsij->vij", votes, (ends - mean[:, None]) ** 2)
    opposite = np.where(orientations == own ^ 3, lags, -np.inf).max(axis=1)

    first = ends[each, best, None]
    peak, width, top = densities.climb(first, widths[each, best, None], _LAST_ROUNDS)
    worth = np.array([own[:, 2].sum() for own in points])
    mean += (worth / (worth + _MANY_POINTS))[:, None, None] * (peak - first)[:, 0]

    free = free_numbers(affine)
    nudges = _NUDGE * np.eye(6)[free.ravel()].reshape(-1, 2, 3)
    above, below = (densities.climb(peak + sign * nudges, width, 0)[2] for sign in (1, -1))
    variance[:, free] += 1 / np.maximum((2 * top - above - below) / _NUDGE**2, 1)

    wider = width * [[1], [1.5], [2.2]]  # the peak's own widths flatter it
    as_given = densities.climb(given.clip(-1e3, 1e3)[:, None].repeat(3, axis=1), wider, 0)[2]
    gains = top[:, 0] - as_given.max(axis=1), -opposite - _CHANCE_GAIN * worth * trust[:, 0]
    return Search(mean, variance, width[:, 0], *gains, worth)


@cache
def _starts(affine: bool) -> tuple[Array, NDArray[np.intp]]:
    """Return mappings around those that match mean and spread, and each one's orientation.

    An orientation's three bits say whether x is mirrored, y is mirrored, and the two are swapped.
    """
    turns = [np.diag(signs) for signs in [(1, 1), (-1, 1), (1, -1), (-1, -1)]]
    turns += [turn[::-1] for turn in turns] * affine
    counts = [_STARTS] + [_TURNED_STARTS] * (len(turns) - 1)
    rng, starts = np.random.default_rng(0), []
    for turn, count in zip(turns, counts, strict=True):
        draws = rng.normal(0, _START_SPREAD, (count // 2, 3, 2))
        for log_scales, (angle, _), shift in np.concatenate([draws, -draws]):
            cos, sin = np.cos(angle * affine), np.sin(angle * affine)
            matrix = np.exp(log_scales) * [[cos, -sin], [sin, cos]] @ turn
            starts.append(np.column_stack([matrix, shift]))
    return np.array(starts), np.repeat(np.arange(len(turns)), counts)
