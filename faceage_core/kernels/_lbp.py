"""Local binary patterns."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import grey_images, grid_shape, real_number, whole_number
from faceage_core.kernels._calls import execute
from faceage_core.kernels._circle import bilinear_taps, circle_offsets

_METHODS = ("default", "ror", "uniform", "nri_uniform")  # in the order of src/lbp_labels.pxd
_MOST_BINS = 2**26  # of one image


class _Operator(NamedTuple):
    settings: tuple[Any, ...]
    labels: int
    dtype: np.dtype[Any]
    pixel_cost: float


def labelling(points: int, method: str) -> tuple[int, int, int]:
    """Return the checked points, the method's number in the kernel, and how many labels it has."""
    if not isinstance(method, str) or method.lower() not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(_METHODS)}, not {method!r}")
    method = method.lower()
    points = whole_number(f"points for {method!r}", points, 1, 256 if "uniform" in method else 32)
    uniform_labels = {"uniform": points + 2, "nri_uniform": points * (points - 1) + 3}
    return points, _METHODS.index(method), uniform_labels.get(method, 2**points)


def histogram_shape(grid: tuple[int, int], bins: int) -> tuple[int, int, int]:
    rows, columns = grid
    if rows * columns * bins > _MOST_BINS:
        raise ValueError(
            f"{rows} x {columns} cells of {bins} bins are more than {_MOST_BINS} bins an image;"
            " use fewer points or cells, or a uniform method"
        )
    return rows, columns, bins


@lru_cache(maxsize=64, typed=True)
def _operator(points: int, radius: float, method: str) -> _Operator:
    points, index, labels = labelling(points, method)
    radius = real_number("radius", radius, 0.01, 128)
    # scikit-image takes the radius in single precision and rounds the offsets to five places.
    corners, weights = bilinear_taps(circle_offsets(points, float(np.float32(radius))).round(5))
    is_unit_octagon = points == 8 and radius == 1
    return _Operator(
        (corners, weights, int(np.abs(corners).max()), is_unit_octagon, index),
        labels,
        np.min_scalar_type(labels - 1),
        0.2 if is_unit_octagon else 0.1 * points,
    )


def lbp(
    images: ArrayLike,
    points: int = 8,
    radius: float = 1.0,
    method: str = "default",
    *,
    out: NDArray[Any] | None = None,
    workers: int | None = None,
) -> NDArray[np.unsignedinteger[Any]]:
    """Label every pixel with its local binary pattern (Ojala, Pietikäinen and Mäenpää 2002).

    Bit p is set when point p of a circle around the pixel, sampled bilinearly, is at least as
    bright as the pixel. Outside the image everything is zero. Labels equal those of scikit-image's
    `local_binary_pattern`, except where its rounding decides a tie.

    Parameters
    ----------
    images : (H, W) or (N, H, W) grey images
    points : up to 32, or 256 for the two uniform methods
    radius : in pixels
    method : "default", "ror", "uniform" or "nri_uniform"
    out, workers : an array for the result, and threads; by default as many as help

    Returns
    -------
    Labels in the shape of `images`, of the smallest unsigned type that holds them.
    """
    pixels = grey_images(images)
    settings, _, dtype, pixel_cost = _operator(points, radius, method)
    work = (
        pixels.shape,
        dtype,
        pixels.size // (pixels.shape[-1] or 1),
        pixels.size * pixel_cost,
        1,
        False,
    )
    return execute(dispatch.lbp.labels, pixels, settings, work, out, workers)


def lbp_histograms(
    images: ArrayLike,
    grid: tuple[int, int] = (7, 5),
    points: int = 8,
    radius: float = 1.0,
    method: str = "nri_uniform",
    *,
    out: NDArray[np.int32] | None = None,
    workers: int | None = None,
) -> NDArray[np.int32]:
    """Count the labels of `lbp` in each cell of a grid, without storing them.

    Cell row i of `grid = (rows, columns)` starts at pixel row `i * H // rows`; columns likewise.

    Returns
    -------
    (..., rows, columns, bins) counts, in which bin b is label b.
    """
    pixels = grey_images(images)
    settings, bins, _, pixel_cost = _operator(points, radius, method)
    shape = pixels.shape[:-2] + histogram_shape(grid_shape(grid, pixels), bins)
    work = (shape, np.int32, math.prod(shape[:-2]), pixels.size * (pixel_cost + 0.4), 1, True)
    return execute(dispatch.lbp.histograms, pixels, settings, work, out, workers)
