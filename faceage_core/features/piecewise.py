"""The piecewise code of an age: weights on the two thresholds around it (thesis, section 5.2.2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base.checks import finite_array, whole_number

THESIS_THRESHOLDS = tuple(3.5 + 8 * step for step in range(11))


def age_thresholds(wanted: int | Sequence[float], ages: NDArray[Any]) -> NDArray[np.float64]:
    """Return the given thresholds, or that many from the youngest age to nearly the oldest."""
    if np.ndim(wanted):
        thresholds = finite_array("thresholds", wanted, np.float64)
        if thresholds.ndim != 1 or len(thresholds) < 2 or (np.diff(thresholds) <= 0).any():
            raise ValueError(f"thresholds must be two or more rising ages, not {wanted}")
        return thresholds
    if (youngest := ages.min()) == ages.max():
        raise ValueError(f"there is one age only, {youngest:g}")
    oldest = np.quantile(ages[ages > youngest], 0.998)
    return np.linspace(youngest, oldest, whole_number("thresholds", wanted, 2, 256))


def encode_ages(ages: ArrayLike, thresholds: NDArray[Any]) -> NDArray[np.float32]:
    """Return (N, thresholds). Ages past either end count as that end."""
    steps = np.arange(len(thresholds))
    places = np.interp(np.asarray(ages, float), thresholds, steps)
    return np.asarray((1 - abs(places[:, None] - steps)).clip(0), np.float32)


def decode_ages(codes: NDArray[Any], thresholds: NDArray[Any]) -> NDArray[np.float64]:
    """Undo `encode_ages`. A spread-out code gives its median, where equation 5.1 takes its mean."""
    weights = codes.clip(0) + 1e-9
    weights /= weights.sum(axis=-1, keepdims=True)
    younger = weights.cumsum(axis=-1) - weights / 2
    passed = ((0.5 - younger[..., :-1]) / np.diff(younger).clip(1e-9)).clip(0, 1)
    return np.asarray(thresholds[0] + passed @ np.diff(thresholds))
