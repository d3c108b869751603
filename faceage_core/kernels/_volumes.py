"""Local binary patterns of a video."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import grey_images, grid_shape, real_number, whole_number
from faceage_core.kernels._calls import execute
from faceage_core.kernels._circle import bilinear_taps, circle_offsets
from faceage_core.kernels._lbp import check_histogram_size, checked_labelling

_TIME, _Y, _X = range(3)


class _Points(NamedTuple):
    """Points around a voxel, each a mix of four samples."""

    corners: NDArray[np.int32]  # (points, 4, 3): each sample's offset in time, y and x
    weights: NDArray[np.float64]  # (points, 4)


class _Settings(NamedTuple):
    patterns: int  # of each voxel
    points: int  # of each pattern
    corners: NDArray[np.int32]  # as in `_Points`, pattern after pattern
    weights: NDArray[np.float64]
    method: int
    reach: int
    interval: int
    grid_rows: int
    grid_columns: int
    bins: int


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
    frames : array_like of shape (T, H, W)
        A grey video.
    grid : (int, int)
        Rows and columns of cells. Cell row i starts at pixel row ``i * H // rows``,
        and columns likewise.
    points : int
        On each ring; up to 32.
    radius : float
        Of the rings, in pixels.
    interval : int
        Their radius in frames.
    method : {"default", "ror", "uniform", "nri_uniform"}
        As in `lbp`.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    ndarray of int32, shape (rows, columns, 3, bins)

    References
    ----------
    .. [1] G. Zhao and M. Pietikäinen, "Dynamic texture recognition using local binary patterns
       with an application to facial expressions", IEEE TPAMI 29(6), 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> counts = kernels.lbp_top(np.zeros((10, 12, 12)), grid=(2, 2))
    >>> counts.shape, int(counts[:, :, 0].sum())  # 4 x 10 x 10 voxels lie far enough inside
    ((2, 2, 3, 59), 400)
    """
    pixels = _video(frames)
    settings = _three_planes(grid_shape(grid, pixels), points, radius, interval, method)
    return _count(pixels, settings, out, workers)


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
    """Count volume local binary patterns.

    From the lowest, a pattern's bits are the centre `interval` frames earlier, the ring then, the
    ring now, the ring `interval` frames later, and the centre then. Only voxels whose rings lie
    inside the volume count.

    Parameters
    ----------
    frames : array_like of shape (T, H, W)
        A grey video.
    grid : (int, int)
        Rows and columns of cells. Cell row i starts at pixel row ``i * H // rows``,
        and columns likewise.
    points : int
        On each ring; up to 6.
    radius : float
        Of the rings, in pixels.
    interval : int
        Frames between the rings.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    ndarray of int32, shape (rows, columns, 2 ** (3 * points + 2))

    References
    ----------
    .. [1] G. Zhao and M. Pietikäinen, "Dynamic texture recognition using local binary patterns
       with an application to facial expressions", IEEE TPAMI 29(6), 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> brightening = np.arange(10).reshape(10, 1, 1) + np.zeros((12, 12))
    >>> counts = kernels.vlbp(brightening, grid=(1, 1))
    >>> counts.shape, bin(counts.argmax())  # the three earlier points are darker
    ((1, 1, 256), '0b11111000')
    """
    pixels = _video(frames)
    settings = _three_frames(grid_shape(grid, pixels), points, radius, interval)
    return _count(pixels, settings, out, workers)


def _video(frames: ArrayLike) -> NDArray[Any]:
    pixels = grey_images(frames)
    if pixels.ndim != 3:
        raise ValueError(f"frames must have shape (T, H, W), not {pixels.shape}")
    return pixels


def _count(
    pixels: NDArray[Any], settings: _Settings, out: NDArray[np.int32] | None, workers: int | None
) -> NDArray[np.int32]:
    frames, height, width = pixels.shape
    if frames <= 2 * settings.interval or min(height, width) <= 2 * settings.reach:
        raise ValueError(
            f"frames of shape {pixels.shape} are too few or too small for an interval of"
            f" {settings.interval} and a radius of {settings.reach}"
        )
    return execute(
        dispatch.volumes.histograms,
        pixels,
        settings,
        dtype=np.int32,
        nanoseconds=pixels.size * (1 + settings.points / 8),
        adds=True,
        out=out,
        workers=workers,
    )


@lru_cache(maxsize=64, typed=True)
def _three_planes(
    grid: tuple[int, int], points: int, radius: float, interval: int, method: str
) -> _Settings:
    points = whole_number("points", points, 1, 32)
    planes = [(_Y, _X), (_TIME, _X), (_TIME, _Y)]
    rings = [_ring(points, radius, interval, down, across) for down, across in planes]
    return _settings(rings, grid, radius, interval, method)


@lru_cache(maxsize=64, typed=True)
def _three_frames(grid: tuple[int, int], points: int, radius: float, interval: int) -> _Settings:
    ring = _ring(whole_number("points", points, 1, 6), radius, interval, _Y, _X)
    centre = _Points(corners=np.zeros((1, 4, 3), np.int32), weights=np.array([[1.0, 0, 0, 0]]))
    pattern = [
        _later(centre, -interval),
        _later(ring, -interval),
        ring,
        _later(ring, interval),
        _later(centre, interval),
    ]
    return _settings([_joined(pattern)], grid, radius, interval, "default")


def _ring(points: int, radius: float, interval: int, down: int, across: int) -> _Points:
    """Return a ring in the plane of two axes."""
    radius = real_number("radius", radius, 0.01, 128)
    radii = {_TIME: whole_number("interval", interval, 1, 128), _Y: radius, _X: radius}
    offsets = circle_offsets(points, 1.0) * (radii[down], radii[across])
    taps = bilinear_taps(offsets.round(5))
    corners = np.zeros((points, 4, 3), np.int32)
    corners[..., down] = np.repeat(taps.rows, 2, axis=1)  # near, near, far, far
    corners[..., across] = np.tile(taps.columns, 2)  # near, far, near, far
    return _Points(corners, taps.weights)


def _later(points: _Points, frames: int) -> _Points:
    corners = points.corners.copy()
    corners[..., _TIME] += frames
    return _Points(corners, points.weights)


def _joined(groups: list[_Points]) -> _Points:
    return _Points(
        corners=np.concatenate([group.corners for group in groups]),
        weights=np.concatenate([group.weights for group in groups]),
    )


def _settings(
    patterns: list[_Points], grid: tuple[int, int], radius: float, interval: int, method: str
) -> _Settings:
    labelling = checked_labelling(len(patterns[0].weights), method)
    check_histogram_size(grid, labelling.labels)
    rows, columns = grid
    every_point = _joined(patterns)
    return _Settings(
        patterns=len(patterns),
        points=labelling.points,
        corners=every_point.corners,
        weights=every_point.weights,
        method=labelling.method,
        reach=math.ceil(radius),
        interval=interval,
        grid_rows=rows,
        grid_columns=columns,
        bins=labelling.labels,
    )
