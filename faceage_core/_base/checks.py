"""Validation of arguments. The compiled code trusts whatever passes here."""

import operator
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch

# Kernels add up squares in single precision, which must not overflow.
LARGEST_VALUE = 1e15

_BYTE = np.dtype(np.uint8)
_INTEGER_PIXELS = (_BYTE, np.dtype(np.uint16))


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def real_number(name: str, value: Any, least: float, most: float) -> float:
    if not isinstance(value, int | float | np.integer | np.floating) or not least <= value <= most:
        raise ValueError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}")
    return float(value)


def real_array(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def packed(array: NDArray[Any], dtype: type[np.generic] | np.dtype[Any]) -> NDArray[Any]:
    """Return the array, or a copy, as C expects it: contiguous, aligned and in native order."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def indices(name: str, values: ArrayLike, least: int, most: int) -> NDArray[np.int32]:
    array = np.asarray(values)
    kind = array.dtype.kind
    if kind not in "iu" and array.size:
        raise ValueError(f"{name} must hold whole numbers, not {array.dtype}")
    out = np.empty(array.shape, np.int32)
    lowest = max(least, 0) if kind == "u" else least  # the largest wrap around
    if not dispatch.bounds.narrow_indices(packed(array, np.int64), out, lowest, most):
        worst = array.min() if array.min() < least else array.max()
        raise ValueError(f"index {worst} in {name} is out of range {least} to {most}")
    return out


def finite_array(
    name: str, values: ArrayLike, dtype: type[np.floating], largest: float = LARGEST_VALUE
) -> NDArray[Any]:
    array = real_array(name, values)
    # Doubles are narrowed only after the check, since they might overflow.
    checked_type = np.float64 if array.itemsize > 4 else dtype
    array = packed(array, checked_type)
    if dispatch.bounds.exceeds(array, largest):
        worst = array.flat[np.abs(array).argmax()]
        found = "NaN" if np.isnan(worst) else f"{worst:g}"
        raise ValueError(f"{name} must be finite and within ±{largest:g}, but hold {found}")
    return array if checked_type is dtype else array.astype(dtype)


def _is_plain_grey_image(images: Any) -> TypeGuard[NDArray[np.uint8]]:
    """The commonest input needs no more checks; on a small image they would count."""
    return (
        type(images) is np.ndarray
        and images.dtype is _BYTE
        and images.ndim == 2
        and images.flags.c_contiguous
    )


def grey_images(images: ArrayLike) -> NDArray[Any]:
    """Return packed (H, W) or (N, H, W) pixels of type uint8, uint16, float32 or float64."""
    if _is_plain_grey_image(images):
        return images
    array = real_array("images", images)
    shape = array.shape
    if len(shape) != 2 and (len(shape) != 3 or 0 < shape[2] <= 4):
        looks_coloured = len(shape) > 2 and 0 < shape[-1] <= 4
        raise ValueError(
            f"images must be grey, of shape (H, W) or (N, H, W), not {shape}"
            + ("; the last axis looks like colour channels" if looks_coloured else "")
        )
    if array.dtype in _INTEGER_PIXELS:
        return packed(array, array.dtype)
    fits_single = np.can_cast(array.dtype, np.float32)
    return finite_array("images", array, np.float32 if fits_single else np.float64)


def grid_shape(grid: Any, images: NDArray[Any] | None = None) -> tuple[int, int]:
    """Return (rows, columns), after checking that each cell of the images holds a pixel."""
    try:
        rows, columns = map(operator.index, grid)
    except TypeError, ValueError:
        raise ValueError(f"grid must be whole numbers (rows, columns), not {grid!r}") from None
    if rows < 1 or columns < 1:
        raise ValueError(f"grid needs at least one row and one column, not {grid!r}")
    if images is not None and (rows > images.shape[-2] or columns > images.shape[-1]):
        height, width = images.shape[-2:]
        raise ValueError(f"a {rows} x {columns} grid does not fit {height} x {width} pixels")
    return rows, columns
