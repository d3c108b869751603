"""Means with confidence intervals, for measures in which one person's faces are alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from faceage_core.evaluation.scores import Scored

CONFIDENCE = 0.95


def mean_with_interval(
    values: ArrayLike, people: ArrayLike, is_share: bool = False
) -> tuple[float, float | None, float | None]:
    """Return the mean and the ends of its 95% interval, which one person alone does not give.

    The error is robust to clusters (Liang and Zeger 1986), with a person as a cluster. A share gets
    Wilson's interval, for as many independent samples as that error stands for.
    """
    samples = np.asarray(values, float)
    _, person = np.unique(people, return_inverse=True)
    mean, count = float(samples.mean()), int(person.max()) + 1
    if count < 2:
        return mean, None, None
    residuals = np.bincount(person, samples - mean)
    variance = count / (count - 1) * float(residuals @ residuals) / len(samples) ** 2
    t = float(stdtrit(count - 1, 0.5 + CONFIDENCE / 2))
    if not is_share:
        return mean, mean - t * variance**0.5, mean + t * variance**0.5
    independent = min(mean * (1 - mean) / variance, len(samples)) if variance > 1e-15 else count
    pull = t**2 / independent
    centre = (mean + pull / 2) / (1 + pull)
    margin = (pull * (mean * (1 - mean) + pull / 4)) ** 0.5 / (1 + pull)
    return mean, max(centre - margin, 0.0), min(centre + margin, 1.0)


def mean_measures(scored: Sequence[Scored]) -> dict[str, float | None]:
    """Return each measure's mean as `NAME`, and its interval as `NAME_low` and `NAME_high`."""
    means: dict[str, float | None] = {}
    for name in dict.fromkeys(name for each in scored for name in each.measures):
        own = [each for each in scored if name in each.measures]
        values, people = [each.measures[name] for each in own], [each.label.person for each in own]
        ends = mean_with_interval(values, people, is_share(name))
        means |= zip((name, f"{name}_low", f"{name}_high"), ends, strict=True)
    return means


def is_share(measure: str) -> bool:
    return measure == "coverage" or measure.endswith("_accuracy")
