"""The likeliest mappings of viewers' standard scores, and how sure they are.

A mapping here is (..., 2, 3): a row for each axis, applied to (x, y, 1). A width is that of the
bump on each template, in the templates' spread. All viewers of a batch are searched together, so
each array's first axis is the viewer.
"""

from collections.abc import Sequence
from enum import IntFlag
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceage_core.gaze.scores import Scores
from faceage_core.gaze.trials import Array, Indices
from faceage_core.kernels import Densities

LEAST_WIDTH, _FIRST_WIDTH = 0.12, 0.15
_STARTS, _TURNED_STARTS, _START_SPREAD = 48, 4, 0.4
_ROUNDS, _LAST_ROUNDS = 10, 30
_MIRROR_COST = 8  # the log-likelihood that a mirrored or swapped axis must gain
_MANY_FIXATIONS = 30  # with far more, the peak is better than the mean of the starts
_NOISY = 0.7  # a width at which samples count half
_CHANCE_GAIN = 0.15  # a point, between two orientations when the templates are of other stimuli
_NUDGE = 0.05
_WIDENINGS = np.array([1, 1.5, 2.2])
_LARGEST_NUMBER = 1e3  # of a mapping; the kernel works in single precision


class Orientation(IntFlag):
    """How a signal's axes lie on the screen."""

    UPRIGHT = 0
    MIRRORED_X = 1
    MIRRORED_Y = 2
    SWAPPED = 4
    HALF_TURN = MIRRORED_X | MIRRORED_Y


class Search(NamedTuple):
    """What `search` finds.

    Attributes
    ----------
    mapping : ndarray, shape (viewers, 2, 3)
    variance : ndarray, shape (viewers, 2, 3)
        Of each of its numbers.
    widths : ndarray, shape (viewers, 2)
        How far the points scatter around the templates.
    gain_over_given : ndarray, shape (viewers,)
        In log-likelihood, over the signal as it is.
    gain_over_opposite : ndarray, shape (viewers,)
        Over the mapping turned by half a circle, less what chance would give.
    fixations : ndarray, shape (viewers,)
        The number that the points amount to.
    """

    mapping: Array
    variance: Array
    widths: Array
    gain_over_given: Array
    gain_over_opposite: Array
    fixations: Array


class _Climbs(NamedTuple):
    """Where climbs ended. Each array is (viewers, starts, ...)."""

    mappings: Array
    widths: Array
    log_likelihoods: Array

    def pick(self, starts: Indices) -> _Climbs:
        """Keep one start of each viewer."""
        viewers = np.arange(len(starts))
        return _Climbs(*(values[viewers, starts, None] for values in self))


def free_numbers(affine: bool) -> NDArray[np.bool_]:
    """Mark the numbers of a mapping that are fitted.

    Parameters
    ----------
    affine : bool

    Returns
    -------
    ndarray of bool, shape (2, 3)
    """
    return np.array([(1, affine, 1), (affine, 1, 1)], bool)


def roundness_of(viewers: Sequence[Scores]) -> Array:
    """Find the factors for widths that make a bump round on the screen.

    Parameters
    ----------
    viewers : sequence of Scores

    Returns
    -------
    ndarray, shape (viewers, 2)
    """
    spreads = np.array([viewer.template_units.spread for viewer in viewers])
    return np.asarray(np.sqrt(np.square(spreads).mean(axis=1, keepdims=True)) / spreads)


def densities_of(
    viewers: Sequence[Scores], roundness: Array, affine: bool = False, workers: int | None = None
) -> Densities:
    """Set up the kernel that scores and climbs these viewers' mappings.

    Parameters
    ----------
    viewers : sequence of Scores
    roundness : ndarray, shape (viewers, 2)
        From `roundness_of`.
    affine : bool
    workers : int or None

    Returns
    -------
    Densities
    """
    return Densities(
        [viewer.points for viewer in viewers],
        [viewer.templates for viewer in viewers],
        [viewer.sizes for viewer in viewers],
        LEAST_WIDTH * roundness,
        affine,
        workers,
    )


def trust_in(widths: Array) -> Array:
    """Weigh a log-likelihood by the noise that it was found at.

    Noise in a signal drifts slowly, so its samples hold less evidence than their number says.

    Parameters
    ----------
    widths : ndarray, shape (..., 2)

    Returns
    -------
    ndarray, shape (...)
        From 0 to 1.
    """
    return np.asarray(1 / (1 + (widths.max(axis=-1) / _NOISY) ** 4))


def search(
    viewers: Sequence[Scores], given: Array, affine: bool, mirrored: bool, workers: int | None
) -> Search:
    """Climb from many starts, and average the best orientation's ends by their likelihood.

    Parameters
    ----------
    viewers : sequence of Scores
    given : ndarray, shape (viewers, 2, 3)
        The mappings that leave each signal as it is.
    affine, mirrored : bool
        As for `LikelihoodCalibrator`.
    workers : int or None

    Returns
    -------
    Search
    """
    roundness = roundness_of(viewers)
    densities = densities_of(viewers, roundness, affine, workers)
    starts, orientations = _starts(affine)
    ends = _Climbs(*densities.climb(starts[None], _FIRST_WIDTH * roundness[:, None], _ROUNDS))

    trust = trust_in(ends.pick(ends.log_likelihoods.argmax(axis=1)).widths)
    evidence = ends.log_likelihoods * trust
    turning_cost = _MIRROR_COST if mirrored else np.inf
    costs = np.where(orientations == Orientation.UPRIGHT, 0, turning_cost)
    best = (evidence - costs).argmax(axis=1)
    lags = evidence - np.take_along_axis(evidence, best[:, None], axis=1)
    is_like_best = orientations == orientations[best, None]
    is_opposite = orientations == orientations[best, None] ^ Orientation.HALF_TURN
    mean, variance = _average(ends.mappings, np.where(is_like_best, lags, -np.inf))

    best_end = ends.pick(best)
    peak = _Climbs(*densities.climb(best_end.mappings, best_end.widths, _LAST_ROUNDS))
    fixations = np.array([viewer.fixations for viewer in viewers])
    peak_share = fixations / (fixations + _MANY_FIXATIONS)
    mean += peak_share[:, None, None] * (peak.mappings - best_end.mappings)[:, 0]
    free = free_numbers(affine)
    variance[:, free] += 1 / np.maximum(_curvatures(densities, peak, free), 1)

    lead_over_opposite = -np.where(is_opposite, lags, -np.inf).max(axis=1)
    return Search(
        mapping=mean,
        variance=variance,
        widths=peak.widths[:, 0],
        gain_over_given=_gain_over(given, densities, peak),
        gain_over_opposite=lead_over_opposite - _CHANCE_GAIN * fixations * trust[:, 0],
        fixations=fixations,
    )


def log_likelihoods(densities: Densities, mappings: Array, widths: Array) -> Array:
    """Score mappings as they are, with no climbing.

    Parameters
    ----------
    densities : Densities
    mappings : ndarray, shape (viewers or 1, k, 2, 3)
    widths : ndarray
        It broadcasts to (viewers, k, 2).

    Returns
    -------
    ndarray, shape (viewers, k)
    """
    within_range = mappings.clip(-_LARGEST_NUMBER, _LARGEST_NUMBER)
    return _Climbs(*densities.climb(within_range, widths, 0)).log_likelihoods


def _average(mappings: Array, log_weights: Array) -> tuple[Array, Array]:
    """Return the mean and the variance of each viewer's mappings."""
    weights = np.exp(log_weights)
    weights /= weights.sum(axis=1, keepdims=True)
    mean = np.einsum("vs,vsij->vij", weights, mappings)
    variance = np.einsum("vs,vsij->vij", weights, (mappings - mean[:, None]) ** 2)
    return mean, variance


def _curvatures(densities: Densities, peak: _Climbs, free: NDArray[np.bool_]) -> Array:
    """Return how sharply the log-likelihood falls from its peak along each free number."""
    nudges = _NUDGE * np.eye(free.size)[free.ravel()].reshape(-1, 2, 3)
    above = log_likelihoods(densities, peak.mappings + nudges, peak.widths)
    below = log_likelihoods(densities, peak.mappings - nudges, peak.widths)
    return (2 * peak.log_likelihoods - above - below) / _NUDGE**2


def _gain_over(given: Array, densities: Densities, peak: _Climbs) -> Array:
    """The peak's own widths flatter it, so the given mapping may try wider ones too."""
    copies = given[:, None].repeat(len(_WIDENINGS), axis=1)
    rivals = log_likelihoods(densities, copies, peak.widths * _WIDENINGS[:, None])
    return np.asarray(peak.log_likelihoods[:, 0] - rivals.max(axis=1))


@cache
def _starts(affine: bool) -> tuple[Array, Indices]:
    """Return mappings around those that match mean and spread, and each one's orientation."""
    rng = np.random.default_rng(0)
    starts, orientations = [], []
    for orientation in map(Orientation, range(8 if affine else 4)):
        count = _TURNED_STARTS if orientation else _STARTS
        draws = rng.normal(0, _START_SPREAD, (count // 2, 3, 2))
        for log_scales, angles, shift in np.concatenate([draws, -draws]):
            angle = angles[0] if affine else 0
            rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            matrix = (np.exp(log_scales) * rotation) @ _matrix_of(orientation)
            starts.append(np.column_stack([matrix, shift]))
            orientations.append(orientation)
    return np.array(starts), np.array(orientations, np.intp)


def _matrix_of(orientation: Orientation) -> Array:
    x_sign = -1.0 if Orientation.MIRRORED_X in orientation else 1.0
    y_sign = -1.0 if Orientation.MIRRORED_Y in orientation else 1.0
    if Orientation.SWAPPED in orientation:
        return np.array([[0, y_sign], [x_sign, 0]])
    return np.array([[x_sign, 0], [0, y_sign]])
