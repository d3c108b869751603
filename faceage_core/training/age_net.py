"""The age and gender net, and how it learns from labelled faces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from faceage_core.age.net import AGES
from faceage_core.faces.squares import Pyramid, Square
from faceage_core.io.images import ImageSource, Pixels, read_rgb
from faceage_core.training import augment
from faceage_core.training.deep.layers import Conv, MobileNet
from faceage_core.training.deep.loop import as_batch

_BUMPS = 28


class Example(NamedTuple):
    image: ImageSource
    square: Square
    ages: tuple[float, float]  # youngest and oldest; equal if exact
    female: float  # 1, 0, or NaN if unknown
    set: str = ""
    weight: float = 1  # how often it is drawn


class AgeNet(nn.Module):
    """From RGB faces to each age's log-likelihood, and the log-odds of female."""

    def __init__(self) -> None:
        super().__init__()
        self.maps = MobileNet("large")
        self.features = nn.Sequential(
            Conv(self.maps.channels, 960, activation=nn.Hardswish),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Dropout(0.2),
        )
        self.age, self.female = nn.Linear(960, _BUMPS), nn.Linear(960, 1)
        # Smooth bumps, closer in childhood, cannot learn that labels favour 30 and 40.
        root = np.sqrt(AGES + 1)
        places = (root - 1) / (root[-1] - 1) * (_BUMPS - 1)
        bumps = np.exp(-((places - np.arange(_BUMPS)[:, None]) ** 2))
        self.bumps = nn.Buffer(torch.tensor(bumps / bumps.sum(axis=0), dtype=torch.float32))

    def forward(self, faces: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(self.maps(faces))
        return self.age(features) @ self.bumps, self.female(features)


def age_targets(ages: NDArray[np.float64]) -> NDArray[np.float64]:
    """Spread (N, 2) youngest and oldest ages over `AGES`, wider for older faces."""
    nearest = np.clip(AGES, *ages.clip(max=AGES[-1]).T[..., None])
    targets = np.exp(-0.5 * ((AGES - nearest) / (0.5 + 0.05 * nearest)) ** 2)
    return np.asarray(targets / targets.sum(axis=1, keepdims=True))


class AgeLessons:
    """Draws batches of examples and scores the net on them.

    Each set's own spread of ages is added to the net's output before scoring. The net then gains
    nothing by recognising the set, or by learning which ages are common.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        weights = np.array([example.weight for example in examples], float)
        self.thresholds = weights.cumsum()[:-1] / weights.sum()
        ages = np.array([example.ages for example in examples], float)
        targets = age_targets(ages)
        names, self.sets = np.unique([example.set for example in examples], return_inverse=True)
        priors = np.array([(weights * (self.sets == s)) @ targets for s in range(len(names))])
        self.log_priors = torch.tensor(np.log(priors / priors.sum(1, keepdims=True) + 1e-5)).float()
        self.targets = torch.tensor(targets).float()
        self.female = torch.tensor([[example.female] for example in examples]).float()

    def loss(self, net: nn.Module, rng: np.random.Generator, batch: int, size: int) -> Tensor:
        rows = np.searchsorted(self.thresholds, rng.random(batch))
        evidence, female = net(as_batch([_view(self.examples[row], rng, size) for row in rows]))
        log_chances = (evidence + self.log_priors[self.sets[rows]]).log_softmax(dim=1)
        chances, targets = log_chances.exp(), self.targets[rows]
        cross_entropy = -(targets * log_chances).sum(dim=1)
        ranked_error = (chances - targets).cumsum(dim=1).square().sum(dim=1)
        labels = self.female[rows]
        gender = functional.binary_cross_entropy_with_logits(
            female, 0.01 + 0.98 * labels.nan_to_num(), labels.isfinite().float()
        )
        total: Tensor = (cross_entropy + 0.2 * ranked_error).mean() + gender
        return total


def _view(example: Example, rng: np.random.Generator, size: int) -> Pixels:
    square = augment.jitter(example.square, rng, shift=0.025, zoom=0.06, turn=5)
    pixels = Pyramid(read_rgb(example.image)).cut(square, size)
    if rng.random() < 0.2:
        pixels = augment.occlude(pixels, rng)
    if rng.random() < 0.85:
        pixels = augment.degrade(augment.recolour(pixels, rng), rng, most_shrink=size / 22)
    return pixels[:, ::-1] if rng.random() < 0.5 else pixels
