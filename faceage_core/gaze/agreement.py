"""Whether the subjects who serve as templates all saw the stimuli in the same coordinates.

The mean and spread of their gaze differ by habit about as much as two screens do, so those only
choose a reference: the subjects at one end. Everyone is then fitted to the reference, where the
objects that they looked at fix their coordinates far better.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceage_core.gaze.scores import Scores, standard_scores, standardising
from faceage_core.gaze.search import densities_of, roundness_of
from faceage_core.gaze.templates import Sights, Templates
from faceage_core.gaze.trials import Array, Indices, usable

_MOST_SUBJECTS, _MOST_STIMULI, _MOST_POINTS = 40, 30, 400  # the last are of one subject
_FIRST_WIDTH, _ROUNDS = 0.3, 15

# For two groups to count as disagreeing. Lengths are in the gaze's spread.
_LEAST_SHARE = 0.15  # of the subjects, in the smaller
_FEWEST_FIXATIONS = 25  # in each
_CHANCE = 8  # the weight of the variance that we expect, beside that which they have
_HABITS = 0.04  # how far a subject's fit is off however long they look
_SPENT = 8  # fixations; with no more than these, a fit can end anywhere


class _Gap(NamedTuple):
    """How far apart two groups of subjects are."""

    width: float  # between their means
    separation: float  # in standard deviations within the groups
    certainty: float  # that times the width's standard errors, so one makes up for the other

    def exceeds(self, other: _Gap) -> bool:
        return all(own > theirs for own, theirs in zip(self, other, strict=True))


_SURE_GAP = _Gap(width=0.15, separation=4.5, certainty=22)
_SUSPECT_GAP = _Gap(width=0.3, separation=3.3, certainty=11)


class _Placings(NamedTuple):
    """How each subject's coordinates differ from their templates'."""

    subjects: list[str]
    measures: Array  # (subjects, 4): the shift in x and y, and the logarithm of each scale
    fixations: Array


def check_agreement(sights: Sights) -> bool:
    """Refuse subjects who fall into groups that saw the same stimuli in other coordinates.

    Parameters
    ----------
    sights : mapping
        From subject to stimulus to (n, 2) points, as `sights_of` returns.

    Returns
    -------
    bool
        False if they seem to, but looked too little for us to be sure.
    """
    sample = _sample(sights)
    rough = _placings(sample, sample, rounds=0)
    if len(rough.subjects) < 2:
        return True
    larger = max(_two_groups(_main_direction(rough.measures)), key=len)
    reference = {rough.subjects[place]: sample[rough.subjects[place]] for place in larger}
    fine = _placings(sample, reference, _ROUNDS)
    if len(fine.subjects) < 2:
        return True
    values = _main_direction(fine.measures)
    groups = _two_groups(values)
    if min(fine.fixations[group].sum() for group in groups) < _FEWEST_FIXATIONS:
        return True
    gap = _gap(values, fine.fixations, *groups)
    if gap.exceeds(_SURE_GAP):
        first, second = sorted(group.min() for group in groups)
        raise ValueError(
            f"the templates' subjects fall into two groups, one like {fine.subjects[first]!r} and"
            f" one like {fine.subjects[second]!r}, that place the same stimuli differently, as on"
            " screens of different sizes; bring them into the same pixels, or give only one group"
        )
    return not gap.exceeds(_SUSPECT_GAP)


def _sample(sights: Sights) -> Sights:
    """Keep enough to tell, so that the time does not grow with the table."""
    subjects = _evenly(list(sights), _MOST_SUBJECTS)
    viewers = Counter(stimulus for subject in subjects for stimulus in sights[subject])
    stimuli = [stimulus for stimulus, _ in viewers.most_common(_MOST_STIMULI)]
    sample = {}
    for subject in subjects:
        own = {name: sights[subject][name] for name in stimuli if name in sights[subject]}
        own = {name: points[usable(points)] for name, points in own.items()}
        step = sum(map(len, own.values())) // _MOST_POINTS + 1
        sample[subject] = {name: points[::step] for name, points in own.items()}
    return sample


def _evenly[Item](items: Sequence[Item], most: int) -> list[Item]:
    count = min(len(items), most)
    return [items[place * len(items) // count] for place in range(count)]


def _placings(sights: Sights, reference: Sights, rounds: int) -> _Placings:
    """Match each subject's mean and spread to the reference's, and then climb for some rounds."""
    templates = Templates(reference)
    viewers = {}
    for subject, own in sights.items():
        left_out = subject if len(reference) > 1 else ""  # a lone one is their own reference
        scores = standard_scores([templates.trial(own[name], name, left_out) for name in own])
        if isinstance(scores, Scores):
            viewers[subject] = scores
    if not viewers:
        return _Placings([], np.empty((0, 4)), np.empty(0))
    everyone = list(viewers.values())
    into_scores = standardising([each.point_units for each in everyone])
    into_template_scores = standardising([each.template_units for each in everyone])
    given = (into_template_scores @ np.linalg.inv(into_scores))[:, :2]
    matched = np.broadcast_to(np.eye(2, 3), given.shape)
    fitted = _climbed(everyone, np.stack([matched, given], axis=1), rounds) if rounds else matched

    shifts = (given - fitted)[..., 2] / roundness_of(everyone)
    scales = given.diagonal(axis1=1, axis2=2) / fitted.diagonal(axis1=1, axis2=2)
    measures = np.hstack([shifts, np.log(scales)])
    return _Placings(list(viewers), measures, np.array([each.fixations for each in everyone]))


def _climbed(viewers: list[Scores], starts: Array, rounds: int) -> Array:
    roundness = roundness_of(viewers)
    densities = densities_of(viewers, roundness)
    ends = densities.climb(starts, _FIRST_WIDTH * roundness[:, None], rounds)
    return np.asarray(ends.rows[np.arange(len(viewers)), ends.scores.argmax(axis=1)])


def _main_direction(measures: Array) -> Array:
    """Return the first principal component."""
    centred = measures - measures.mean(axis=0)
    return np.asarray(centred @ np.linalg.svd(centred, full_matrices=False).Vh[0])


def _two_groups(values: Array) -> tuple[Indices, Indices]:
    """Cut the values where the least variance is left within the two groups."""
    order = values.argsort()
    fewest = int(np.ceil(_LEAST_SHARE * len(order)))
    cuts = [(order[:cut], order[cut:]) for cut in range(fewest, len(order) - fewest + 1)]
    return min(cuts, key=lambda groups: _variance_within(values, *groups))


def _variance_within(values: Array, low: Indices, high: Indices) -> float:
    squares = len(low) * values[low].var() + len(high) * values[high].var()
    return float(squares / max(len(values) - 2, 1))


def _gap(values: Array, fixations: Array, low: Indices, high: Indices) -> _Gap:
    width = values[high].mean() - values[low].mean()
    variances = _HABITS**2 + 1 / np.maximum(fixations - _SPENT, 1)
    error = np.sqrt(variances[low].mean() / len(low) + variances[high].mean() / len(high))
    doubt = _CHANCE * variances.mean() / len(values) ** 2  # a few subjects can agree by chance
    separation = width / np.sqrt(_variance_within(values, low, high) + doubt)
    return _Gap(width, separation, certainty=separation * width / error)
