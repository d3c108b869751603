"""Checking the classes that an estimator is to learn."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MOST_CLASSES = 32


def check_labels(
    labels: ArrayLike | None, count: int, name: str
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the classes, and each sample's place among them."""
    if labels is None:
        raise ValueError(f"fit needs labels=, the {name} of each sample")
    values = np.array(np.asarray(labels).tolist())
    if values.shape != (count,):
        raise ValueError(f"there are {count} samples, but the labels have shape {values.shape}")
    if values.dtype == object or (values != values).any():
        raise ValueError(f"the {name} of some samples is missing")
    classes, places = np.unique(values, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"{name} has one class only, {classes[0]}; it needs two or more")
    if len(classes) > MOST_CLASSES:
        raise ValueError(f"{name} has {len(classes)} classes, and may have {MOST_CLASSES}")
    return classes, places
