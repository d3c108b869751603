"""Fitting the default net to a user's faces."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit

from faceage_core._base.progress import Progress
from faceage_core.age import load_model
from faceage_core.age.net import OUTPUTS, SIDE, NetModel
from faceage_core.faces.crops import Framing
from faceage_core.faces.squares import AGE_VIEW, Square
from faceage_core.io.images import Pixels
from faceage_core.io.labels import Label
from faceage_core.models import AGE_MODELS
from faceage_core.training.age_net import AgeLessons, AgeNet, Example, age_targets
from faceage_core.training.deep.export import from_net, to_net
from faceage_core.training.deep.loop import training_steps

_MARGIN = 12  # pixels around the net's view, for the random shifts
_WIDE = SIDE + 2 * _MARGIN
FRAMING = Framing((_WIDE, _WIDE), AGE_VIEW * _WIDE / SIDE)

_BATCH, _RATE = 32, 1e-4
_HELD_OUT, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.15, 10, 1000
_PRIOR_FACES = 50  # what the default prior counts for, so that no age becomes impossible


def fine_tune(
    faces: Pixels, labels: Sequence[Label], progress: Progress, epochs: int, seed: int
) -> NetModel:
    """Take faces cut out as `FRAMING` says. Some people are held out to calibrate the intervals."""
    base = load_model(AGE_MODELS["net"])
    assert isinstance(base, NetModel)
    views = faces[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    ages = np.array([label.age for label in labels])
    learned, held_out = _split(labels, seed)
    # Where the table has no gender, the net keeps to its own answer, or it would forget.
    female = np.array(
        [math.nan if row.gender is None else row.gender == "female" for row in labels], float
    )
    if (unknown := np.isnan(female)).any():
        female[unknown] = base.estimate(views[unknown]).female

    square = Square((_WIDE - 1) * (0.5 + 0.5j), SIDE)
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
    model = replace(base, net=to_net(net, SIDE, OUTPUTS), log_prior=np.log(prior / prior.sum()))
    return model.calibrated(views[held_out], ages[held_out]) if len(held_out) else model


def _split(labels: Sequence[Label], seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows to learn from and those to hold out, which are none if they would be few."""
    people = [label.person for label in labels]
    if len(set(people)) > 1:
        share = min(_HELD_OUT, _MOST_HELD_OUT / len(labels))
        splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
        learned, held_out = next(splitter.split(people, groups=people))
        if _FEWEST_HELD_OUT <= len(held_out) <= len(learned):
            return learned, held_out
    return np.arange(len(labels)), np.arange(0)
