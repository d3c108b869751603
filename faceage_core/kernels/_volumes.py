"""Local binary patterns of a video (Zhao and Pietikäinen 2007)."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import grey_images, grid_shape, real_number, whole_number
from faceage_core.kernels._calls import execute
from faceage_core.kernels._circle import bilinear_taps, circle_offsets
from faceage_core.kernels._lbp import histogram_shape, labelling

Points = tuple[NDArray[np.int32], NDArray[np.float64]]  # (..., 4, 3) samples and (..., 4) weights


def _ring(points: int, radius: float, interval: int, down: int, across: int) -> Points:
    """Return a ring in two of the axes time, y and x."""
    radii = (
        whole_number("interval", interval, 1, 128),
        *2 * [real_number("radius", radius, 0.01, 128)],
    )
    corners, weights = bilinear_taps(
        (circle_offsets(points, 1.0) * (radii[down], radii[across])).round(5)
    )
    samples = np.zeros((points, 4, 3), np.int32)
    samples[..., down], samples[..., across] = corners[:, [0, 0, 1, 1]], corners[:, [2, 3, 2, 3]]
    return samples, weights


@lru_cache(maxsize=64, typed=True)
def _three_planes(points: int, radius: float, interval: int) -> Points:
    points = whole_number("points", points, 1, 32)
    rings = [_ring(points, radius, interval, *axes) for axes in [(1, 2), (0, 2), (0, 1)]]
    return np.stack([each[0] for each in rings]), np.stack([each[1] for each in rings])


@lru_cache(maxsize=64, typed=True)
def _three_frames(points: int, radius: float, interval: int) -> Points:
    ring, weights = _ring(whole_number("points", points, 1, 6), radius, interval, 1, 2)
    step, alone = np.full((1, 4, 3), (interval, 0, 0), np.int32), [1.0, 0, 0, 0]
    samples = np.vstack([-step, ring - step, ring, ring + step, step])
    return samples, np.vstack([alone, weights, weights, weights, alone])


def _count(
    frames: ArrayLike,
    grid: Any,
    points: Points,
    method: str,
    margins: tuple[int, int],
    out: NDArray[np.int32] | None,
    workers: int | None,
) -> NDArray[np.int32]:
    pixels, (reach, interval) = grey_images(frames), margins
    if pixels.ndim != 3:
        raise ValueError(f"frames must have shape (T, H, W), not {pixels.shape}")
    cells = grid_shape(grid, pixels)
    if len(pixels) <= 2 * interval or min(pixels.shape[1:]) <= 2 * reach:
        raise ValueError(
            f"frames of shape {pixels.shape} are too few or too small for an interval of"
            f" {interval} and a radius of {reach}"
        )
    *patterns, count, _ = points[1].shape
    _, index, bins = labelling(count, method)
    shape = (*histogram_shape(cells, bins)[:2], *patterns, bins)
    work = (shape, np.int32, cells[0], pixels.size * (1 + count / 8), 1, True)
    return execute(
        dispatch.volumes.histograms, pixels, (*points, index, *margins, *cells), work, out, workers
    )


def lbp_top(
    frames: ArrayLike,
    grid: tuple[int, int] = (7, 5),
    points: int = 8,
    radius: float = 1.0,
    interval: int = 3,
    method: str = "nri_uniform",
    *,
    out: NDArray[np.int32] | None = None,
    workers: int | None = None,
) -> NDArray[np.int32]:
    """Count local binary patterns in the XY, XT and YT planes through each voxel.

    In the last two, time runs down the plane, and the ring is an ellipse. Only voxels whose rings
    lie inside the volume count.

    Parameters
    ----------
    frames : (T, H, W) grey
    grid : (rows, columns) of cells, as in `lbp_histograms`
    points, method : as in `lbp`, with up to 32 points
    radius, interval : in pixels and in frames
    out, workers : an array for the result, and threads; by default as many as help

    Returns
    -------
    (rows, columns, 3, bins)
    """
    rings = _three_planes(points, radius, interval)
    return _count(frames, grid, rings, method, (math.ceil(radius), interval), out, workers)


def vlbp(
    frames: ArrayLike,
    grid: tuple[int, int] = (7, 5),
    points: int = 2,
    radius: float = 1.0,
    interval: int = 3,
    *,
    out: NDArray[np.int32] | None = None,
    workers: int | None = None,
) -> NDArray[np.int32]:
    """Count volume local binary patterns. The arguments are those of `lbp_top`.

    From the lowest, a pattern's bits are the centre `interval` frames earlier, the ring then, the
    ring now, the ring `interval` frames later, and the centre then. There may be up to 6 points.

    Returns
    -------
    (rows, columns, 2 ** (3 * points + 2))
    """
    rings = _three_frames(points, radius, interval)
    return _count(frames, grid, rings, "default", (math.ceil(radius), interval), out, workers)
