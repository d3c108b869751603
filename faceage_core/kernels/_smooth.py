"""Smoothing that resists outliers."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array
from faceage_core.kernels._calls import execute


def smooth_4253h_twice(
    signals: ArrayLike, *, out: NDArray[np.float64] | None = None, workers: int | None = None
) -> NDArray[np.float64]:
    """Smooth along the last axis by Velleman's 4253H-twice.

    That is running medians of 4, 2, 5 and 3, and then weights of 1/4, 1/2 and 1/4. What it removes
    is smoothed in the same way and added back. Spans shrink towards the ends. After the medians,
    an end value is the median of itself, its neighbour, and `3 * neighbour - 2 * next`.

    Parameters
    ----------
    signals : (..., length); fewer than three values come back unchanged
    out, workers : an array for the result, and threads for a batch; by default as many as help
    """
    if not np.ndim(signals):
        raise ValueError("signals must have shape (..., length), not ()")
    values = finite_array("signals", signals, np.float64)
    work = (values.shape, np.float64, values.size // (values.shape[-1] or 1), values.size, 1, False)
    return execute(dispatch.smooth.smooth, values, (), work, out, workers)
