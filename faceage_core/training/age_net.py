"""The net that reads age, gender and expression from a face, and its loss on labelled faces."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from faceage_core.age.net import AGES, EXPRESSIONS
from faceage_core.training.deep.layers import Conv, MobileNet
from faceage_core.training.deep.loop import fast_precision

SIDE = 144  # pixels
VIEW = 3.3  # eye distances: the face with some hair, the ears and the neck
FEATURES = 960

_BUMPS = 28
_APPEARANCE = 64  # values


class Outputs(NamedTuple):
    """Each has a row for each face."""

    evidence: Tensor  # the log-likelihood of each of `AGES`
    female: Tensor  # log-odds
    smile: Tensor  # log-odds
    expression: Tensor  # a logit for each of `EXPRESSIONS`
    eyes_open: Tensor  # log-odds
    appearance: Tensor  # points the same way for views of one person


class Targets(NamedTuple):
    """Probabilities that `Outputs` should give, with a row for each face. NaN is unknown."""

    age: Tensor
    female: Tensor
    smile: Tensor
    expression: Tensor
    eyes_open: Tensor

    def take(self, rows: NDArray[np.intp]) -> Targets:
        return Targets(*(field[rows] for field in self))


class Heads(nn.Module):
    """From features to `Outputs`."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.age = nn.Linear(features, _BUMPS)
        self.female = nn.Linear(features, 1)
        self.smile = nn.Linear(features, 1)
        self.expression = nn.Linear(features, len(EXPRESSIONS))
        self.eyes_open = nn.Linear(features, 1)
        self.appearance = nn.Linear(features, _APPEARANCE)
        # Smooth bumps, closer in childhood, cannot learn that labels favour 30 and 40.
        root = np.sqrt(AGES + 1)
        places = (root - 1) / (root[-1] - 1) * (_BUMPS - 1)
        bumps = np.exp(-((places - np.arange(_BUMPS)[:, None]) ** 2))
        self.bumps = nn.Buffer(torch.tensor(bumps / bumps.sum(axis=0), dtype=torch.float32))

    def forward(self, features: Tensor) -> Outputs:
        return Outputs(
            evidence=self.age(features) @ self.bumps,
            female=self.female(features),
            smile=self.smile(features),
            expression=self.expression(features),
            eyes_open=self.eyes_open(features),
            appearance=self.appearance(features),
        )


class AgeNet(nn.Module):
    """From RGB faces to `Outputs`."""

    def __init__(self) -> None:
        super().__init__()
        self.maps = MobileNet()
        self.expand = Conv(self.maps.channels, FEATURES)
        self.heads = Heads(FEATURES)

    def forward(self, faces: Tensor) -> Outputs:
        outputs: Outputs = self.heads(self.features(faces))
        return outputs

    def features(self, faces: Tensor) -> Tensor:
        with fast_precision(self.training):
            maps = self.expand(self.maps(faces))
        return functional.adaptive_avg_pool2d(maps.float(), 1).flatten(1)


def age_distributions(ages: NDArray[np.float64]) -> NDArray[np.float64]:
    """Spread each of N ages over `AGES`, wider for older faces. NaN stays NaN."""
    centres = ages.clip(0, AGES[-1])[:, None]
    deviations = np.minimum(0.5 + 0.08 * centres, 5)
    bells = np.exp(-0.5 * ((AGES - centres) / deviations) ** 2)
    return np.asarray(bells / bells.sum(axis=1, keepdims=True))


def label_loss(outputs: Outputs, targets: Targets, log_prior: Tensor) -> Tensor:
    """Return the mean loss of a batch.

    `log_prior` is of the ages as they are drawn. It is added to the evidence before scoring, so
    that the net gains nothing by learning which ages are common.
    """
    log_posterior = (outputs.evidence + log_prior).log_softmax(dim=1)
    differences = (log_posterior.exp() - targets.age.nan_to_num()) * targets.age.isfinite()
    ranked_error = differences.cumsum(dim=1).square().sum(dim=1).mean()
    return (
        _cross_entropy(log_posterior, targets.age)
        + 0.2 * ranked_error
        + 1.2 * _binary_cross_entropy(outputs.female, targets.female)
        + 0.4 * _binary_cross_entropy(outputs.smile, targets.smile)
        + 0.7 * _cross_entropy(outputs.expression.log_softmax(dim=1), targets.expression)
        + 0.6 * _binary_cross_entropy(outputs.eyes_open, targets.eyes_open)
    )


def _cross_entropy(log_probabilities: Tensor, targets: Tensor) -> Tensor:
    return -(targets.nan_to_num() * log_probabilities).sum(dim=1).mean()


def _binary_cross_entropy(log_odds: Tensor, targets: Tensor) -> Tensor:
    is_known = targets.isfinite().float()
    return functional.binary_cross_entropy_with_logits(
        log_odds[:, 0], targets.nan_to_num(), is_known
    )
