"""The usual measures of age estimation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from faceage_core.age.groups import age_groups, group_names

_DECADES = tuple(range(0, 90, 10))
_TOLERANCES = range(1, 16)


@dataclass(frozen=True)
class BandError:
    band: str
    n: int
    mae: float
    bias: float  # positive when the estimates are too old


@dataclass(frozen=True)
class AgeErrors:
    n: int
    mae: float
    cumulative_score: dict[int, float]  # years -> share of faces with at most that error
    bands: list[BandError]  # by decade of true age; empty ones are left out


def age_errors(ages: ArrayLike, estimates: ArrayLike) -> AgeErrors:
    """Compare estimates with true ages."""
    truth, guesses = np.asarray(ages, float), np.asarray(estimates, float)
    if truth.ndim != 1 or truth.shape != guesses.shape or truth.size == 0:
        raise ValueError(f"need one estimate for each age, not {guesses.shape} for {truth.shape}")
    errors, bands = guesses - truth, age_groups(truth, _DECADES)
    return AgeErrors(
        len(errors),
        float(np.abs(errors).mean()),
        {years: float(np.mean(np.abs(errors) <= years)) for years in _TOLERANCES},
        [
            BandError(band, len(own), float(np.abs(own).mean()), float(own.mean()))
            for band in group_names(_DECADES)
            if len(own := errors[bands == band])
        ],
    )
