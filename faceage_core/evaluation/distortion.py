"""The thesis's experiment on calibrated gaze: distort each viewer, then calibrate them back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import tee

import numpy as np

from faceage_core.gaze.calibrators import Calibrator
from faceage_core.gaze.trials import Array, Trial, usable
from faceage_core.gaze.viewers import Templates, sights_of
from faceage_core.io.gaze_tables import Gaze

_SCALES = (0.5, 2)


@dataclass(frozen=True)
class GazeErrors:
    """Means over the fits of each fit's mean error."""

    n: int
    failed: int  # fits that gave no mapping, and are not in the means
    before: float
    error: float
    median: float
    uncertainty: float | None  # that the calibrator expects


def distortion_errors(
    gaze: Gaze,
    calibrator: Calibrator,
    distance: Callable[[Array, Array], Array],
    stimuli: int = 1,
    min_points: int = 10,
    seed: int = 0,
) -> GazeErrors:
    """Fit each viewer's stimuli, that many at a time, against the other viewers.

    Each axis is scaled by 0.5 to 2, and shifted by a normal amount with the table's own spread.
    Groups with fewer stimuli, or with fewer than `min_points` points, are left out.
    """
    sights, rng = sights_of(gaze), np.random.default_rng(seed)
    templates, spread = Templates(sights), gaze.points[usable(gaze.points)].std(axis=0)

    def groups() -> Iterator[tuple[Array, list[Trial]]]:
        for subject, own in sights.items():
            names = list(own)
            for start in range(0, len(names) - stimuli + 1, stimuli):
                group = names[start : start + stimuli]
                truth = np.concatenate([own[name] for name in group])
                if np.isfinite(truth[:, 0]).sum() >= min_points:
                    scale, shift = rng.uniform(*_SCALES, 2), rng.normal(0, spread)
                    yield (
                        truth,
                        [
                            Trial(own[n] * scale + shift, templates.of_others(n, subject))
                            for n in group
                        ],
                    )

    ahead, behind = tee(groups())
    rows, failed = [], 0
    for mapping, (truth, trials) in zip(
        calibrator.fit_each(trials for _, trials in ahead), behind, strict=True
    ):
        if mapping.failed:
            failed += 1
            continue
        known = np.isfinite(truth[:, 0])
        truth, points = truth[known], np.concatenate([trial.points for trial in trials])[known]
        doubt = mapping.uncertainty(points)[:, None] * 0.5**0.5
        rows.append(
            [distance(each, truth).mean() for each in (points, mapping(points), truth + doubt)]
        )
    if not rows:
        raise ValueError(
            f"no viewer has {min_points} points on {stimuli} stimuli that other viewers saw too"
        )
    before, error, uncertainty = np.mean(rows, axis=0).tolist()
    median = float(np.median(rows, axis=0)[1])
    return GazeErrors(
        len(rows), failed, before, error, median, None if np.isnan(uncertainty) else uncertainty
    )
