"""Age with its interval, and gender, from a net."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base.threads import run
from faceage_core.faces.crops import Framing
from faceage_core.faces.squares import AGE_VIEW
from faceage_core.io.images import Pixels
from faceage_core.nets.graph import Net, sigmoid

AGES = np.arange(101)
OUTPUTS = ("evidence", "female")
SIDE = 128
COVERAGE = 0.9
WIDENING_AGES = (2, 7, 14, 25, 40, 65)

_INFANT = 1  # the training sets give no age below this, so it stands for every younger one too
_AT_ONCE = 4  # faces; more fall out of the cache
_NANOSECONDS_A_FACE = 1_200_000


class Estimates(NamedTuple):
    ages: NDArray[np.float64]
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    female: NDArray[np.float64]  # probability

    def stretches_to(self, ages: ArrayLike) -> NDArray[np.float64]:
        """Return the factor by which each interval would just reach the true age."""
        errors = np.asarray(ages, float) - self.ages
        reach = np.where(errors > 0, self.highs - self.ages, self.ages - self.lows)
        return np.asarray(abs(errors) / reach.clip(0.1))


@dataclass(frozen=True, eq=False)
class NetModel:
    """The age is the median of the net's likelihood times a prior.

    Attributes
    ----------
    net : from faces to each of `AGES`' log-likelihood, and the log-odds of female
    log_prior : of each of `AGES`
    widening : at each of `WIDENING_AGES`, the log of how far the interval reaches, in distances
        from the median to the 5% and 95% points
    stretch : a further factor on that reach
    """

    net: Net
    log_prior: NDArray[np.float64]
    widening: NDArray[np.float64] = field(default_factory=lambda: np.zeros(len(WIDENING_AGES)))
    stretch: float = 1.0

    framing = Framing((SIDE, SIDE), AGE_VIEW)

    def estimate(self, faces: Pixels) -> Estimates:
        """Take (N, 128, 128, 3) RGB faces, cut out as `framing` says."""

        def look(start: int, stop: int) -> list[dict[str, NDArray[np.float32]]]:
            return [self.net(faces[at : at + _AT_ONCE]) for at in range(start, stop, _AT_ONCE)]

        if faces.shape[1:] != (SIDE, SIDE, 3) or faces.dtype != np.uint8 or not len(faces):
            raise ValueError(
                f"faces must be (N, {SIDE}, {SIDE}, 3) uint8, not {faces.shape} {faces.dtype}"
            )
        parts = run(look, (), len(faces), len(faces) * _NANOSECONDS_A_FACE, None, _AT_ONCE)
        groups = [group for part in parts for group in part]
        evidence, female = (np.concatenate([group[name] for group in groups]) for name in OUTPUTS)
        tail = (1 - COVERAGE) / 2
        low, age, high = _quantiles(evidence + self.log_prior, (tail, 0.5, 1 - tail))
        reach = self.stretch * np.exp(np.interp(age, WIDENING_AGES, self.widening))
        low, high = age + reach * (low - age), age + reach * (high - age)
        return Estimates(
            age.clip(0), np.where(low < _INFANT, 0, low), high.clip(0), sigmoid(female[:, 0])
        )

    def calibrated(self, faces: Pixels, ages: ArrayLike) -> "NetModel":
        """Return the model with intervals that cover 90% of faces like these, which it never saw.

        This is split conformal prediction (Lei et al. 2018).
        """
        needed = np.sort(replace(self, stretch=1).estimate(faces).stretches_to(ages))
        if (rank := math.ceil(COVERAGE * (len(needed) + 1))) > len(needed):
            raise ValueError(f"{len(needed)} faces are too few to calibrate a 90% interval")
        return replace(self, stretch=float(needed[rank - 1]))

    def describe(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        return {"net": {"stretch": self.stretch}}, {
            "log_prior": self.log_prior,
            "widening": self.widening,
            **self.net.arrays(),
        }

    @classmethod
    def rebuild(cls, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> "NetModel":
        net, stretch = Net.from_arrays(arrays), float(header["net"]["stretch"])
        model = cls(net, arrays["log_prior"], arrays["widening"], stretch)
        if (model.net.outputs, model.net.shape) != (list(OUTPUTS), model.framing.shape):
            raise ValueError(f"its net gives {model.net.outputs} for {model.net.shape} pixels")
        shapes = model.log_prior.shape, model.widening.shape
        finite = np.isfinite([*model.log_prior, *model.widening, stretch]).all()
        if shapes != (AGES.shape, (len(WIDENING_AGES),)) or not finite:
            raise ValueError("its prior or its intervals' calibration is not valid")
        return model


def _quantiles(log_chances: NDArray[Any], shares: Sequence[float]) -> NDArray[np.float64]:
    """Return (shares, N) ages from (N, AGES) scores, spreading each age over the year around it."""
    chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True)) + 1e-12
    chances /= chances.sum(axis=1, keepdims=True)
    before = chances.cumsum(axis=1) - chances
    years = np.clip((np.array(shares)[:, None, None] - before) / chances, 0, 1).sum(axis=2)
    return np.asarray(years - 0.5)
