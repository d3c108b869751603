"""Trying out what a model file held, so that its faults show when it is loaded."""

import operator
from typing import Any

import numpy as np

from faceage_core.faces.crops import VIEW_FRAMING

_MOST_TRIED = 2**20  # pixels; a model of larger pictures would take long to load


def try_out(model: Any) -> None:
    """Run a fitted estimator or pipeline on one made-up sample. Raise whatever that raises."""
    first = model[0] if hasattr(model, "steps") else model
    if hasattr(first, "check_state"):
        first.check_state()
    rng = np.random.default_rng(0)
    if hasattr(first, "image_shape_"):
        height, width = map(operator.index, first.image_shape_)
        if min(height, width) < 1 or max(height, width) >= 2**31:
            raise ValueError(f"its faces have the shape {first.image_shape_}")
        if height * width > _MOST_TRIED:
            return
        sample = rng.integers(256, size=(1, height, width), dtype=np.uint8)
    elif hasattr(first, "n_features_in_"):
        sample = np.zeros((1, first.n_features_in_), np.float32)
    elif hasattr(first, "needs_volume"):
        return
    else:
        sample = rng.integers(256, size=(1, *VIEW_FRAMING.shape, 3), dtype=np.uint8)
    with np.errstate(all="ignore"):
        (result,) = (model.predict if hasattr(model, "predict") else model.transform)(sample)
    if hasattr(model, "predict") and np.ndim(result):
        raise ValueError("it gives several answers for one sample")
