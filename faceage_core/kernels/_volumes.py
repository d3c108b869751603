"""Local binary patterns of a video (Zhao and Pietikäinen 2007)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core.kernels import _dispatch
from faceage_core.kernels._checks import grey_images, grid_shape, real_number, whole_number
from faceage_core.kernels._circle import bilinear_taps, circle_offsets
from faceage_core.kernels._lbp import empty_histograms, labelling
from faceage_core.kernels._threads import run


class _Volume:
    def __init__(self, frames: ArrayLike, grid: Any, radius: float, interval: int) -> None:
        pixels = grey_images(frames)
        if pixels.ndim != 3:
            raise ValueError(f"frames must have shape (T, H, W), not {pixels.shape}")
        self.grid = grid_shape(grid, pixels)
        self.radius = real_number("radius", radius, 0.01, 128)
        self.interval = whole_number("interval", interval, 1, 128)
        self.reach = int(np.ceil(self.radius))
        if len(pixels) <= 2 * interval or min(pixels.shape[1:]) <= 2 * self.reach:
            raise ValueError(
                f"frames of shape {pixels.shape} are too few or too small for an interval of"
                f" {interval} and a radius of {radius}"
            )
        self.pixels = pixels if pixels.dtype.kind == "f" else pixels.astype(np.float32)

    def ring(self, points: int, down: int, across: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the flat offsets and weights, each (points, 4), of a ring in two of the axes."""
        _, height, width = self.pixels.shape
        steps, radii = (height * width, width, 1), (self.interval, self.radius, self.radius)
        places = (circle_offsets(points, 1.0) * (radii[down], radii[across])).round(5)
        corners, weights = bilinear_taps(places)
        rows, columns = np.split(corners.astype(np.intp), 2, axis=1)
        offsets = rows[:, :, None] * steps[down] + columns[:, None] * steps[across]
        return offsets.reshape(-1, 4), weights

    def count(
        self, offsets: NDArray[Any], weights: NDArray[Any], method: str, workers: int | None
    ) -> NDArray[np.int32]:
        _, index, bins = labelling(len(offsets), method)
        out = empty_histograms((), self.grid, bins)
        arguments = (self.pixels, offsets, weights, index, self.reach, self.interval, out)
        run(_dispatch.volumes.histograms, arguments, len(out), self.pixels.size, workers)
        return out


def lbp_top(
    frames: ArrayLike,
    grid: tuple[int, int] = (7, 5),
    points: int = 8,
    radius: float = 1.0,
    interval: int = 3,
    method: str = "nri_uniform",
    *,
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
    workers : threads; by default as many as help

    Returns
    -------
    (rows, columns, 3, bins)
    """
    volume, points = _Volume(frames, grid, radius, interval), whole_number("points", points, 1, 32)
    rings = (volume.ring(points, *axes) for axes in [(1, 2), (0, 2), (0, 1)])
    return np.stack([volume.count(*ring, method, workers) for ring in rings], axis=2)


def vlbp(
    frames: ArrayLike,
    grid: tuple[int, int] = (7, 5),
    points: int = 2,
    radius: float = 1.0,
    interval: int = 3,
    *,
    workers: int | None = None,
) -> NDArray[np.int32]:
    """Count volume local binary patterns. The arguments are those of `lbp_top`.

    From the lowest, a pattern's bits are the centre `interval` frames earlier, the ring then, the
    ring now, the ring `interval` frames later, and the centre then. There may be up to 6 points.

    Returns
    -------
    (rows, columns, 2 ** (3 * points + 2))
    """
    volume = _Volume(frames, grid, radius, interval)
    ring, weights = volume.ring(whole_number("points", points, 1, 6), 1, 2)
    step, centre = interval * volume.pixels[0].size, np.zeros((1, 4), np.intp)
    offsets = np.vstack([centre - step, ring - step, ring, ring + step, centre + step])
    alone = [1.0, 0, 0, 0]
    return volume.count(offsets, np.vstack([alone, *3 * [weights], alone]), "default", workers)
