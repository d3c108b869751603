"""One mapping for each viewer: what the search finds, weighed against the signal as given."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.scores import Scores, standardising
from faceage_core.gaze.search import free_numbers, search
from faceage_core.gaze.trials import Array

# Lengths are in the templates' spread.
_HABITS = 0.04  # how far a viewer's gaze differs from others' however long they look
_DRIFT = 0.4  # what a signal adds to that if its noise is as wide as the gaze
_FIELD = 1.4  # the spread of the gaze for which the mapping should have the least error
_UNCONSTRAINED = 0.15
_ROUGH = 0.33  # an expected error that is no longer `ok`; about 2 degrees on a monitor
_FEW_FIXATIONS = 8

# In log-likelihood.
_WORTH_A_CHANGE, _CONSTRAINED = 12, 2

# The cases of a signal in screen units, from faultless on: how far off it may be, and their odds.
_SCALE_FAULTS = np.array([0, 0.05, 0.12, 0.15])
_SHIFT_FAULTS = np.array([0, 0.15, 0.35, 1])
_FAULT_ODDS = np.array([1, 0.5, 0.5, 0.2])
_OTHER_UNITS = 1.3  # the spread of each number when the signal is not in screen units

_IS_SHIFT = np.array([(False, False, True)] * 2)  # of a mapping's numbers


def fit_likelihood(
    viewers: Sequence[Scores], affine: bool, mirrored: bool, workers: int | None
) -> list[GazeMapping]:
    """Fit a batch of viewers.

    Parameters
    ----------
    viewers : sequence of Scores
    affine, mirrored : bool
        As for `LikelihoodCalibrator`.
    workers : int or None

    Returns
    -------
    list of GazeMapping
        From each viewer's own units to those of their templates.
    """
    into_scores = standardising([viewer.point_units for viewer in viewers])
    into_template_scores = standardising([viewer.template_units for viewer in viewers])
    given = (into_template_scores @ np.linalg.inv(into_scores))[:, :2]
    found = search(viewers, given, affine, mirrored, workers)
    free = free_numbers(affine)

    # Magnified noise costs more than it gains, so a noisy signal is scaled a little less.
    mapping = found.mapping
    mapping[..., :2] /= 1 + found.widths[..., None] ** 2 / (2 * _FIELD**2)
    fits_as_well_turned = found.gain_over_opposite < _CONSTRAINED
    drift_variance = _drift_variance(found.widths, free)
    variance = found.variance + _HABITS**2 + drift_variance  # more points shrink only the first
    variance[fits_as_well_turned] += _UNCONSTRAINED**2
    variance[:, ~free] = 0
    pull, chance_of_no_fault = _pull_to_given((mapping - given)[:, free], variance[:, free], free)
    mapping[:, free] -= pull
    is_unchanged = (chance_of_no_fault > 0.5) | (found.gain_over_given < _WORTH_A_CHANGE)
    total_variance = variance.sum(axis=(1, 2))
    is_rough = total_variance > _ROUGH**2
    cases = [
        (is_unchanged, Status.UNCHANGED),
        (found.fixations < _FEW_FIXATIONS, Status.FEW_POINTS),
        (fits_as_well_turned, Status.UNCONSTRAINED),
        (is_rough & (drift_variance.sum(axis=(1, 2)) > total_variance / 2), Status.NOISY),
        (is_rough, Status.UNCONSTRAINED),
    ]
    statuses = np.select([holds for holds, _ in cases], [name for _, name in cases], Status.OK)

    out_of_scores = np.linalg.inv(into_template_scores)
    template_scales, template_means = out_of_scores[:, :2, :2], out_of_scores[:, :2, 2]
    rows = template_scales @ mapping @ into_scores
    rows[..., 2] += template_means
    rows[is_unchanged] = np.eye(2, 3)
    variance = np.square(template_scales) @ variance
    covariances = np.einsum("vak,vki,vkj->vaij", variance, into_scores, into_scores)
    return [
        GazeMapping(row[:, :2], row[:, 2], Status(status), covariance)
        for row, status, covariance in zip(rows, statuses.tolist(), covariances, strict=True)
    ]


def _drift_variance(widths: Array, free: NDArray[np.bool_]) -> Array:
    """Return what a noisy signal's drift adds to the variance of each number of the mappings."""
    drift = _DRIFT * np.minimum(widths**2, widths)
    return np.asarray(drift[..., None] ** 2 * free)


def _pull_to_given(gap: Array, variance: Array, free: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Return how much of the gap is expected to be the fit's error, and the chance that all is.

    `gap` and `variance` are (viewers, free numbers).
    """
    faults = np.where(_IS_SHIFT[free], _SHIFT_FAULTS[:, None], _SCALE_FAULTS[:, None])
    total_variance = variance[:, None] + faults**2  # (viewers, cases, free numbers)
    misfit = (gap[:, None] ** 2 / total_variance + np.log(total_variance)).sum(axis=2)
    in_screen_units = np.log(_FAULT_ODDS) - 0.5 * misfit
    in_other_units = np.full((len(gap), 1), -free.sum() * np.log(_OTHER_UNITS))

    evidence = np.hstack([in_screen_units, in_other_units])
    chances = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    case_chances, error_shares = chances[:, :-1], variance[:, None] / total_variance
    return gap * np.einsum("vc,vcn->vn", case_chances, error_shares), case_chances[:, 0]
