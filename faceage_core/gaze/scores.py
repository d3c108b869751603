"""A viewer's trials as standard scores, so that no later step depends on units or sampling rate."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceage_core.gaze.mapping import Status
from faceage_core.gaze.trials import Array, Trial, independence, merged, usable

FEWEST_POINTS = 3
_SAMPLES_A_FIXATION = 4  # denser ones are thinned


class Scores(NamedTuple):
    points: Array  # (n, 3): x, y and the share of a fixation that each is worth
    templates: Array  # (m, 3): x, y and weight
    sizes: NDArray[np.intp]  # (trials, 2): points and templates
    point_frame: Array  # (2, 2): the means, then the spreads
    template_frame: Array


def standard_scores(trials: Sequence[Trial]) -> Scores | Status:
    """Return the scores, or why the viewer cannot be calibrated."""
    trials = [trial for trial in trials if len(trial.templates)]
    if not trials:
        return Status.NO_TEMPLATES
    points = np.concatenate([trial.points for trial in trials])
    owners = np.repeat(np.arange(len(trials)), [len(trial.points) for trial in trials])
    kept = usable(points)
    points, owners = points[kept], owners[kept]
    if len(points) < FEWEST_POINTS:
        return Status.TOO_FEW_POINTS
    point_frame = _frame(points, np.full(len(points), 1 / len(points)))
    if not point_frame[1].all():
        return Status.NO_SPREAD

    points = (points - point_frame[0]) / point_frame[1]
    worth = independence(points)
    step = max(min(math.floor(1 / (worth * _SAMPLES_A_FIXATION)), len(points) // 32), 1)
    points, counts = points[::step], np.bincount(owners[::step], minlength=len(trials))
    seen = [
        merged(t.templates, t.weights) for t, count in zip(trials, counts, strict=True) if count
    ]
    sizes = np.array([counts[counts > 0], [len(weights) for _, weights in seen]]).T
    templates, weights = (np.concatenate(part) for part in zip(*seen, strict=True))
    template_frame = _frame(templates, weights * np.repeat(sizes[:, 0] / len(points), sizes[:, 1]))
    if not template_frame[1].all():
        return Status.NO_SPREAD
    templates = (templates - template_frame[0]) / template_frame[1]
    return Scores(
        _beside(points, worth * step),
        _beside(templates, weights),
        sizes,
        point_frame,
        template_frame,
    )


def _frame(points: Array, shares: Array) -> Array:
    mean = points[0] + shares @ (points - points[0])  # so that equal points have no spread at all
    return np.array([mean, np.sqrt(shares @ (points - mean) ** 2)])


def _beside(points: Array, weights: Array | float) -> Array:
    rows = np.empty((len(points), 3))
    rows[:, :2], rows[:, 2] = points, weights
    return rows
