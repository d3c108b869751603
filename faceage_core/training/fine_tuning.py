"""Fitting the shipped net to a user's faces."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit
from torch import Tensor
from torch.nn import functional

from faceage_core._base.progress import Progress
from faceage_core.age.net import NetModel
from faceage_core.faces.framing import head_view, narrowed
from faceage_core.faces.squares import Pyramid
from faceage_core.io.images import Pixels
from faceage_core.training import augment
from faceage_core.training.age_net import (
    SIDE,
    AgeNet,
    Outputs,
    Targets,
    age_distributions,
    label_loss,
)
from faceage_core.training.deep.export import from_net, to_net
from faceage_core.training.deep.loop import as_batch, training_steps

_BATCH, _RATE = 32, 5e-5
_HELD_OUT, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.15, 10, 1000
_PRIOR_FACES = 50  # what the shipped prior counts for, so that no age becomes impossible


class Examples(NamedTuple):
    heads: Pixels  # as `HEAD_FRAMING` says
    ages: NDArray[np.float64]
    female: NDArray[np.float64]  # 1, 0, or NaN
    people: NDArray[Any]


def fine_tune(
    base: NetModel, examples: Examples, epochs: int, seed: int, progress: Progress
) -> NetModel:
    """Return the tuned net. Some people are held out to calibrate its intervals."""
    views = narrowed(examples.heads, base.framing)
    learned, held_out = _split(examples.people, seed)
    ages = age_distributions(examples.ages)
    shipped_prior = np.exp(base.log_prior) / np.exp(base.log_prior).sum()
    prior = ages[learned].sum(axis=0) + _PRIOR_FACES * shipped_prior
    log_prior = np.log(prior / prior.sum())

    # What the table does not say, the net keeps to its own answer on, or it would forget.
    own = base.estimate(views).heads
    female = np.where(np.isnan(examples.female), own["female"], examples.female)
    fields = (ages, female, own["smile"], own["expression"], own["eyes_open"])
    targets = Targets(*(torch.tensor(field).float() for field in fields))
    appearance = torch.tensor(own["appearance"])
    net = from_net(AgeNet(), base.net)

    def loss(rng: np.random.Generator, done: float) -> Tensor:
        rows = rng.choice(learned, _BATCH)
        outputs = net(as_batch([_random_view(examples.heads[row], base, rng) for row in rows]))
        drift = 1 - functional.cosine_similarity(outputs.appearance, appearance[rows]).mean()
        return label_loss(outputs, targets.take(rows), torch.tensor(log_prior).float()) + drift

    steps = math.ceil(epochs * len(learned) / _BATCH)
    losses = training_steps(net, loss, steps, _RATE, seed=seed)
    for _ in zip(progress(range(steps), "Fitting the net"), losses, strict=True):
        pass
    model = replace(base, net=to_net(net, SIDE, Outputs._fields), log_prior=log_prior)
    return model.calibrated(views[held_out], examples.ages[held_out]) if len(held_out) else model


def _random_view(head: Pixels, model: NetModel, rng: np.random.Generator) -> Pixels:
    square = augment.jitter(head_view(model.framing), rng, shift=0.018, zoom=0.04, turn=4)
    pixels = Pyramid(head).cut(square, SIDE)
    if rng.random() < 0.7:
        pixels = augment.vary(pixels, rng, most_shrink=4)
    return pixels[:, ::-1] if rng.random() < 0.5 else pixels


def _split(people: NDArray[Any], seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows to learn from and those to hold out, which are none if they would be few."""
    if len(set(people)) > 1:
        share = min(_HELD_OUT, _MOST_HELD_OUT / len(people))
        splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
        learned, held_out = next(splitter.split(people, groups=people))
        if _FEWEST_HELD_OUT <= len(held_out) <= len(learned):
            return learned, held_out
    return np.arange(len(people)), np.arange(0)
