"""Age with its interval, and all else that the age net reads in the same pass."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base.checks import real_number
from faceage_core._base.threads import run
from faceage_core.faces.framing import Framing
from faceage_core.io.images import Pixels
from faceage_core.learners.roles import FirstStep
from faceage_core.nets.graph import Net, sigmoid

AGES = np.arange(101)
EXPRESSIONS = ("neutral", "happy", "sad", "surprised", "afraid", "disgusted", "angry")
COVERAGE = 0.9
WIDENING_AGES = (2, 7, 14, 25, 40, 65)

_INFANT = 1  # the training sets give no age below this, so it stands for every younger one too
_FIRST_VIEW = 2.6  # eye distances; what the nets in files of formats 2 and 3 see
_AT_ONCE = 4  # faces; more fall out of the cache
_NANOSECONDS_A_FACE = 1_200_000


class Estimates(NamedTuple):
    ages: NDArray[np.float64]
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    heads: dict[str, NDArray[Any]]  # the net's other outputs: probabilities, and the appearance

    def stretches_to(self, ages: ArrayLike) -> NDArray[np.float64]:
        """Return the factor by which each interval would just reach the true age."""
        errors = np.asarray(ages, float) - self.ages
        reach = np.where(errors > 0, self.highs - self.ages, self.ages - self.lows)
        return np.asarray(abs(errors) / reach.clip(0.1))


@dataclass(frozen=True, eq=False)
class NetModel(FirstStep):
    """The age is the median of the net's likelihood times a prior.

    Attributes
    ----------
    net : Net
        From faces to `evidence`, the log-likelihood of each of `AGES`, and its other `heads`.
    view : float
        How many eye distances wide a square it sees.
    log_prior : ndarray
        Of each of `AGES`.
    widening : ndarray
        At each of `WIDENING_AGES`, the log of how far the interval reaches, in distances from the
        median to the 5% and 95% points.
    stretch : float
        A further factor on that reach.
    """

    net: Net
    view: float
    log_prior: NDArray[np.float64]
    widening: NDArray[np.float64] = field(default_factory=lambda: np.zeros(len(WIDENING_AGES)))
    stretch: float = 1.0

    @property
    def framing(self) -> Framing:
        assert self.net.shape
        return Framing(self.net.shape, self.view)

    @property
    def heads(self) -> list[str]:
        """The names of what it gives beside age. Nets from earlier releases give only `female`."""
        return [name for name in self.net.outputs if name in _HEADS]

    def estimate(self, faces: Pixels) -> Estimates:
        """Take (N, H, W, 3) RGB faces, cut out as `framing` says."""

        def look(start: int, stop: int) -> list[dict[str, NDArray[np.float32]]]:
            return [self.net(faces[at : at + _AT_ONCE]) for at in range(start, stop, _AT_ONCE)]

        shape = self.framing.array_shape
        if faces.shape[1:] != shape or faces.dtype != np.uint8 or not len(faces):
            raise ValueError(f"faces must be N x {shape} uint8, not {faces.shape} {faces.dtype}")
        parts = run(look, (), len(faces), len(faces) * _NANOSECONDS_A_FACE, None, _AT_ONCE)
        groups = [group for part in parts for group in part]
        outputs = {name: np.concatenate([each[name] for each in groups]) for name in groups[0]}

        tail = (1 - COVERAGE) / 2
        low, age, high = age_quantiles(outputs["evidence"] + self.log_prior, (tail, 0.5, 1 - tail))
        reach = self.stretch * np.exp(np.interp(age, WIDENING_AGES, self.widening))
        low, high = age + reach * (low - age), age + reach * (high - age)
        heads = {name: _HEADS[name](outputs[name]) for name in self.heads}
        return Estimates(age.clip(0), np.where(low < _INFANT, 0, low), high.clip(0), heads)

    def calibrated(self, faces: Pixels, ages: ArrayLike) -> NetModel:
        """Return the model with intervals that cover 90% of faces like these, which it never saw.

        This is split conformal prediction (Lei et al. 2018).
        """
        needed = np.sort(replace(self, stretch=1).estimate(faces).stretches_to(ages))
        if (rank := math.ceil(COVERAGE * (len(needed) + 1))) > len(needed):
            raise ValueError(f"{len(needed)} faces are too few to calibrate a 90% interval")
        return replace(self, stretch=float(needed[rank - 1]))

    def describe(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        return {"net": {"view": self.view, "stretch": self.stretch}}, {
            "log_prior": self.log_prior,
            "widening": self.widening,
            **self.net.arrays(),
        }

    @classmethod
    def rebuild(cls, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> NetModel:
        net, stretch = Net.from_arrays(arrays), float(header["net"]["stretch"])
        view = real_number("its view", header["net"].get("view", _FIRST_VIEW), 1, 10)
        model = cls(net, view, arrays["log_prior"], arrays["widening"], stretch)
        if (
            not {"evidence", "female"} <= set(net.outputs)
            or not net.shape
            or len(set(net.shape)) > 1
        ):
            raise ValueError(f"its net gives {net.outputs} for {net.shape} pixels")
        shapes = model.log_prior.shape, model.widening.shape
        finite = np.isfinite([*model.log_prior, *model.widening, stretch]).all()
        if shapes != (AGES.shape, (len(WIDENING_AGES),)) or not finite:
            raise ValueError("its prior or its intervals' calibration is not valid")
        return model


def _probability(log_odds: NDArray[Any]) -> NDArray[Any]:
    return sigmoid(log_odds[:, 0])


def _softmax(logits: NDArray[Any]) -> NDArray[Any]:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _unit_length(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))


_HEADS = {
    "female": _probability,
    "smile": _probability,
    "expression": _softmax,
    "eyes_open": _probability,
    "appearance": _unit_length,
}


def age_quantiles(log_chances: NDArray[Any], shares: Sequence[float]) -> NDArray[np.float64]:
    """Return (shares, N) ages from (N, AGES) scores, spreading each age over the year around it."""
    chances = _softmax(log_chances) + 1e-12
    before = chances.cumsum(axis=1) - chances
    years = np.clip((np.array(shares)[:, None, None] - before) / chances, 0, 1).sum(axis=2)
    return np.asarray(years - 0.5)
