"""Calibrating every viewer of a gaze table, against other people's gaze or against saliency."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from faceage_core.gaze.calibrators import Calibrator, LikelihoodCalibrator
from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.trials import Array, Trial, merged, usable
from faceage_core.io.gaze_tables import Gaze

Sights: TypeAlias = dict[str, dict[str, Array]]  # subject -> stimulus -> points
WeightedTemplates: TypeAlias = tuple[Array, Array]

_ALL_STIMULI = "all stimuli"
_SALIENCY_VIEWERS = 3  # what a saliency map counts for beside estimated gaze


class Templates:
    """Everyone's points on each stimulus."""

    def __init__(self, sights: Sights) -> None:
        parts = defaultdict(list)
        self._numbers = {subject: number for number, subject in enumerate(sights)}
        for number, own in enumerate(sights.values()):
            for stimulus, points in own.items():
                parts[stimulus].append((points, number))
        self._stimuli = {}
        for stimulus, own_parts in parts.items():
            sets, numbers = zip(*own_parts, strict=True)
            points, owners = np.concatenate(sets), np.repeat(numbers, list(map(len, sets)))
            kept = usable(points)
            self._stimuli[stimulus] = points[kept], owners[kept]

    def __contains__(self, stimulus: str) -> bool:
        return stimulus in self._stimuli

    def of_others(self, stimulus: str, subject: str) -> Array:
        if stimulus not in self._stimuli:
            return np.empty((0, 2))
        points, owners = self._stimuli[stimulus]
        return points.compress(owners != self._numbers.get(subject, -1), axis=0)


def sights_of(gaze: Gaze, pooled: bool = False) -> Sights:
    """Sort the points by subject and stimulus. Those on no stimulus are left out."""
    stimuli = (
        [_ALL_STIMULI] * len(gaze.subjects) if pooled or gaze.stimuli is None else gaze.stimuli
    )
    rows: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (subject, stimulus) in enumerate(zip(gaze.subjects, stimuli, strict=True)):
        rows[subject][stimulus].append(row)
    return {
        subject: {stimulus: gaze.points[at] for stimulus, at in own.items() if stimulus}
        for subject, own in rows.items()
    }


def patterns_of(gaze: Gaze, subjects: Collection[str] | None = None) -> dict[str, list[Array]]:
    """Return, for each stimulus, the points of each viewer or of each of these subjects."""
    patterns = defaultdict(list)
    for subject, own in sights_of(gaze).items():
        for stimulus, points in own.items() if not subjects or subject in subjects else ():
            patterns[stimulus].append(points)
    return dict(patterns)


def calibrate(
    viewers: Gaze, templates: Gaze, calibrator: Calibrator | None = None
) -> dict[str, GazeMapping]:
    """Fit one mapping a subject. Templates with the subject's own name are not used for them."""
    pooled = viewers.stimuli is None or templates.stimuli is None
    sights, others = sights_of(viewers, pooled), Templates(sights_of(templates, pooled))
    if (
        viewers.stimuli
        and templates.stimuli
        and not any(name in others for name in set(viewers.stimuli))
    ):
        raise ValueError(
            "the templates have none of the viewers' stimuli: theirs are named like"
            f" {max(templates.stimuli)!r}, and the viewers' like {max(viewers.stimuli)!r}"
        )
    trials = (
        [Trial(points, others.of_others(stimulus, subject)) for stimulus, points in own.items()]
        for subject, own in sights.items()
    )
    return dict(zip(sights, (calibrator or LikelihoodCalibrator()).fit_each(trials), strict=True))


def calibrate_from_saliency(
    viewers: Gaze,
    saliency: Mapping[str, WeightedTemplates],
    calibrator: Calibrator | None = None,
    rounds: int = 2,
) -> dict[str, GazeMapping]:
    """Start from `saliency_templates` of each stimulus, then let the viewers teach each other.

    Each viewer in turn is fitted to the saliency and to the viewers before them. Each of the
    `rounds` then refits everyone against all the others (Alnajar 2016, 7.3.5).
    """
    calibrator, sights = calibrator or LikelihoodCalibrator(), sights_of(viewers)
    estimates: dict[str, dict[str, WeightedTemplates]] = defaultdict(dict)
    mappings = {}
    for subject, own in list(sights.items()) * (1 + rounds):
        trials = []
        for stimulus, points in own.items():
            estimates[stimulus].pop(subject, None)
            parts = list(estimates[stimulus].values())
            if stimulus in saliency:
                parts.append((saliency[stimulus][0], _SALIENCY_VIEWERS * saliency[stimulus][1]))
            if parts:
                trials.append(Trial(points, *map(np.concatenate, zip(*parts, strict=True))))
        (mappings[subject],) = calibrator.fit_each([trials])
        for stimulus, points in own.items():
            if (kept := usable(mapped := mappings[subject](points))).any():
                estimates[stimulus][subject] = merged(mapped[kept])

    # The viewers now agree with each other, but all share the first one's error.
    everyone = [
        Trial(np.concatenate([points for points, _ in estimates[stimulus].values()]), *templates)
        for stimulus, templates in saliency.items()
        if estimates[stimulus]
    ]
    (together,) = calibrator.fit_each([everyone])
    unchanged = sum(mapping.status is Status.UNCHANGED for mapping in mappings.values())
    if together.failed or 2 * unchanged > len(mappings):
        return mappings
    return {subject: mapping.followed_by(together) for subject, mapping in mappings.items()}


def calibrated_columns(
    viewers: Gaze, mappings: Mapping[str, GazeMapping]
) -> dict[str, list[object]]:
    """Return each row's `x`, `y`, `uncertainty` and `calibration` status."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row, subject in enumerate(viewers.subjects):
        rows[subject].append(row)
    results: NDArray[np.float64] = np.empty((3, len(viewers.points)))
    for subject, own in rows.items():
        mapping, points = mappings[subject], viewers.points[own]
        results[:2, own], results[2, own] = mapping(points).T, mapping.uncertainty(points)
    x, y, uncertainty = results.tolist()
    statuses: list[object] = [mappings[subject].status.value for subject in viewers.subjects]
    return {"x": x, "y": y, "uncertainty": uncertainty, "calibration": statuses}
