"""Smoothing that resists outliers."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import LARGEST_VALUE, finite_array, packed, real_array
from faceage_core.kernels._calls import Refused, execute


def smooth_4253h_twice(
    signals: ArrayLike, *, out: NDArray[np.float64] | None = None, workers: int | None = None
) -> NDArray[np.float64]:
    """Smooth along the last axis by Velleman's 4253H-twice.

    That is running medians of 4, 2, 5 and 3, and then weights of 1/4, 1/2 and 1/4. What it removes
    is smoothed in the same way and added back. Spans shrink towards the ends. After the medians,
    an end value is the median of itself, its neighbour, and ``3 * neighbour - 2 * next``.

    Parameters
    ----------
    signals : array_like of shape (..., length)
        Fewer than three values come back unchanged.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads for a batch; by default as many as help.

    Returns
    -------
    ndarray of float64, shape (..., length)

    References
    ----------
    .. [1] P. F. Velleman, "Definition and comparison of robust nonlinear data smoothing
       algorithms", Journal of the American Statistical Association, 1980.

    Examples
    --------
    >>> from faceage_core import kernels
    >>> kernels.smooth_4253h_twice([1, 1, 1, 99, 1, 1, 1]).tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    """
    if not np.ndim(signals):
        raise ValueError("signals must have shape (..., length), not ()")
    values = packed(real_array("signals", signals), np.float64)
    try:
        return execute(
            dispatch.smooth.smooth,
            values,
            settings=LARGEST_VALUE,
            dtype=np.float64,
            nanoseconds=values.size,
            out=out,
            workers=workers,
        )
    except Refused:
        finite_array("signals", values, np.float64)  # which names the value
        raise
