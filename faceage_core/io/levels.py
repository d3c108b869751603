"""Samples of any type and depth, as 8-bit levels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Nothing states the range of an array, and 16-bit files often use only 10, 12 or 14 bits.
_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
_OVERSHOOT = 0.25  # of white; resampling and sharpening push floats past both ends
_BRIGHTEST_HIGHLIGHT = 16  # in floats from 0 to 1. From 0 to 255, such a picture would be black.


def eight_bits(array: NDArray[Any]) -> NDArray[np.uint8]:
    """Scale an image to the levels 0 to 255, from the smallest usual range that holds it.

    Parameters
    ----------
    array : ndarray of shape (H, W) or (H, W, channels)
        Real numbers. The fourth channel is opacity, which has a range of its own.

    Returns
    -------
    ndarray of uint8
        Of the same shape. The few samples outside the range are clipped.
    """
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "buif":
        raise ValueError(f"pixels must be real numbers, not {array.dtype}")
    if array.shape[2:] == (4,):
        return np.dstack([eight_bits(array[..., :3]), eight_bits(array[..., 3])])
    white = _white(array)
    levels = array.astype(np.float32)
    np.clip(levels, 0, white, out=levels)
    levels *= 255 / white
    return np.rint(levels, out=levels).astype(np.uint8)


def _white(array: NDArray[Any]) -> int:
    least, most = float(array.min()), float(array.max())
    # A few samples, such as hot pixels, say nothing about the range, also in a small image.
    strays = max(array.size // 10_000, min(array.size // 100, 12))
    is_float = array.dtype.kind == "f"
    for white in _WHITES if np.isfinite([least, most]).all() else ():
        margin = _OVERSHOOT * white if is_float else 0
        top = _BRIGHTEST_HIGHLIGHT if is_float and white == 1 else white + margin
        if most > top and np.count_nonzero(array > top) > strays:
            continue
        if least >= -margin or np.count_nonzero(array < -margin) <= strays:
            return white
        break
    raise ValueError(f"pixels must lie between 0 and 65535, not {least:g} and {most:g}")
