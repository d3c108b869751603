"""Fitting the default net to a user's faces."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit

from faceage_core._base.progress import Progress
from faceage_core.age.net import NetModel
from faceage_core.faces.framing import HEAD_FRAMING, narrowed
from faceage_core.faces.squares import Square
from faceage_core.io.images import Pixels
from faceage_core.training.age_net import AgeLessons, AgeNet, Example, age_targets
from faceage_core.training.deep.export import from_net, to_net
from faceage_core.training.deep.loop import training_steps

_BATCH, _RATE = 32, 1e-4
_HELD_OUT, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.15, 10, 1000
_PRIOR_FACES = 50  # what the default prior counts for, so that no age becomes impossible


class Examples(NamedTuple):
    heads: Pixels  # as `HEAD_FRAMING` says
    ages: NDArray[np.float64]
    female: NDArray[np.float64]  # 1, 0, or NaN
    people: NDArray[Any]


def fine_tune(
    base: NetModel, examples: Examples, epochs: int, seed: int, progress: Progress
) -> NetModel:
    """Some people are held out to calibrate the intervals."""
    faces, ages, female, people = examples
    views = narrowed(faces, HEAD_FRAMING, base.framing)
    learned, held_out = _split(people, seed)
    # Where the table has no gender, the net keeps to its own answer, or it would forget.
    female = np.where(np.isnan(female), base.estimate(views).heads["female"], female)

    SIDE = base.framing.shape[0]
    square = Square.filling(faces.shape[1]).times(base.view / (HEAD_FRAMING.view or 1))
    lessons = AgeLessons(
        [Example(faces[i], square, (ages[i], ages[i]), female[i]) for i in learned]
    )
    net, steps = from_net(AgeNet(), base.net), math.ceil(epochs * len(learned) / _BATCH)
    losses = training_steps(
        net, lambda rng, _: lessons.loss(net, rng, _BATCH, SIDE), steps, _RATE, seed=seed
    )
    for _ in zip(progress(range(steps), "Fitting the net"), losses, strict=True):
        pass

    counts = age_targets(np.column_stack([ages, ages])[learned]).sum(axis=0)
    prior = counts + _PRIOR_FACES * np.exp(base.log_prior) / np.exp(base.log_prior).sum()
    model = replace(
        base, net=to_net(net, SIDE, base.net.outputs), log_prior=np.log(prior / prior.sum())
    )
    return model.calibrated(views[held_out], ages[held_out]) if len(held_out) else model


def _split(people: NDArray[Any], seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows to learn from and those to hold out, which are none if they would be few."""
    if len(set(people)) > 1:
        share = min(_HELD_OUT, _MOST_HELD_OUT / len(people))
        splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
        learned, held_out = next(splitter.split(people, groups=people))
        if _FEWEST_HELD_OUT <= len(held_out) <= len(learned):
            return learned, held_out
    return np.arange(len(people)), np.arange(0)
