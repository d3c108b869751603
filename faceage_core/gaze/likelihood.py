"""One mapping for each viewer: what the search finds, weighed against the signal as given."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.scores import Scores
from faceage_core.gaze.search import free_numbers, search
from faceage_core.gaze.trials import Array

# Lengths are in the templates' spread.
_HABITS = 0.04  # how far a viewer's gaze differs from others' however long they look
_DRIFT = 0.4  # what a signal adds to that if its noise is as wide as the gaze
_FIELD = 1.4  # the spread of the gaze for which the mapping should have the least error
_UNCONSTRAINED = 0.15
_FEW_POINTS = 8

# In log-likelihood.
_WORTH_A_CHANGE, _CONSTRAINED = 12, 2

# How far off in scale and in shift a signal in screen units may be, and the odds of each case.
_FAULTS = np.array([(0, 0), (0.05, 0.15), (0.12, 0.35), (0.15, 1)])
_FAULT_ODDS = np.array([1, 0.5, 0.5, 0.2])
_OTHER_UNITS = 1.3  # the spread of each number when the signal is not in screen units


def fit_likelihood(
    viewers: Sequence[Scores], affine: bool, mirrored: bool, workers: int | None
) -> list[GazeMapping]:
    into_scores = _standardising(np.array([viewer.point_frame for viewer in viewers]))
    into_template_scores = _standardising(np.array([viewer.template_frame for viewer in viewers]))
    given = (into_template_scores @ np.linalg.inv(into_scores))[:, :2]
    found, free = search(viewers, given, affine, mirrored, workers), free_numbers(affine)

    widths, mapping = found.widths[..., None], found.mapping
    mapping[..., :2] /= 1 + widths**2 / (2 * _FIELD**2)  # magnified noise costs more than it gains
    unconstrained = found.gain_over_opposite < _CONSTRAINED
    variance = found.variance + _HABITS**2 + (_DRIFT * np.minimum(widths**2, widths)) ** 2
    variance[unconstrained] += _UNCONSTRAINED**2
    variance[:, ~free] = 0
    unconstrained |= variance.sum(axis=(1, 2)) > 1  # the doubt is about as wide as the gaze

    pull, chance_of_no_fault = _pull_to_given((mapping - given)[:, free], variance[:, free], free)
    mapping[:, free] -= pull
    unchanged = (chance_of_no_fault > 0.5) | (found.gain_over_given < _WORTH_A_CHANGE)

    out_of_scores = np.linalg.inv(into_template_scores)
    rows = out_of_scores[:, :2, :2] @ mapping @ into_scores
    rows[..., 2] += out_of_scores[:, :2, 2]
    rows[unchanged] = np.eye(2, 3)
    variance = np.square(out_of_scores[:, :2, :2]) @ variance
    covariances = np.einsum("vak,vki,vkj->vaij", variance, into_scores, into_scores)
    statuses = np.select(
        [unchanged, found.worth < _FEW_POINTS, unconstrained],
        [Status.UNCHANGED, Status.FEW_POINTS, Status.UNCONSTRAINED],
        Status.OK,
    )
    return [
        GazeMapping(row[:, :2], row[:, 2], Status(status), covariance)
        for row, status, covariance in zip(rows, statuses.tolist(), covariances, strict=True)
    ]


def _standardising(frames: Array) -> Array:
    """Return (viewers, 3, 3) matrices that take (x, y, 1) to its standard scores."""
    means, spreads = frames[:, 0], frames[:, 1]
    matrices = np.tile(np.eye(3), (len(frames), 1, 1))
    matrices[:, [0, 1], [0, 1]], matrices[:, :2, 2] = 1 / spreads, -means / spreads
    return matrices


def _pull_to_given(gap: Array, variance: Array, free: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Return how much of the gap is expected to be the fit's error, and the chance that all is."""
    faults = _FAULTS[:, np.array([(0, 0, 1)] * 2)[free]]
    total = variance[:, None] + faults**2
    evidence = np.log(_FAULT_ODDS) - 0.5 * (gap[:, None] ** 2 / total + np.log(total)).sum(axis=2)
    evidence = np.insert(evidence, len(faults), -free.sum() * np.log(_OTHER_UNITS), axis=1)
    chances = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    return gap * np.einsum("vf,vfn->vn", chances[:, :-1], variance[:, None] / total), chances[:, 0]
