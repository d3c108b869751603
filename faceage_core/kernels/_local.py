"""Local vectors: ring samples and orientation histograms around every pixel."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import grey_images, real_number, whole_number
from faceage_core.kernels._calls import execute
from faceage_core.kernels._circle import bilinear_taps, circle_offsets

MOST_DIMS = 1024

# Table 2.1 of the thesis, each filter as smoothing across a derivative. The pair of diagonal
# differences is turned by 45 degrees, which makes it separable and gives it the others' axes.
_FILTERS = {
    "sobel1d": ([0, 1, 0], [-1, 0, 1]),
    "sobel2d": ([1, 2, 1], [-1, 0, 1]),
    "cubic": ([0, 0, 1, 0, 0], [1, -8, 0, 8, -1]),
    "diagonal": ([1, 1], [-1, 1]),
    "prewitt": ([1, 1, 1], [-1, 0, 1]),
}


class Layout(NamedTuple):
    """What src/local_vectors.pxd needs to know."""

    is_rings: bool
    dims: int
    size: int  # the rings' reach, or the block's side
    first: NDArray[Any]  # the points' pixels, or the smoothing
    second: NDArray[np.float32]  # the points' weights, or the derivative


class Rings(NamedTuple):
    """The settings of `ring_samples`."""

    radii: Sequence[float] = (1, 2)

    @property
    def dims(self) -> int:
        """The length of a vector."""
        return self.layout().dims

    def layout(self) -> Layout:
        try:
            return _ring_layout(*self.radii)
        except TypeError:
            raise ValueError(f"radii must be a sequence of numbers, not {self.radii!r}") from None


class Gradients(NamedTuple):
    """The settings of `orientation_histograms`."""

    sigma: float = 0.75
    block: int = 8
    bins: int = 8
    gradient: str = "gaussian"

    @property
    def dims(self) -> int:
        """The length of a vector."""
        return self.layout().dims

    def layout(self) -> Layout:
        return _gradient_layout(*self)


@lru_cache(maxsize=64, typed=True)
def _ring_layout(*radii: float) -> Layout:
    if not radii:
        raise ValueError("radii must hold at least one radius")
    radii = tuple(real_number("a radius", radius, 0.125, 32) for radius in radii)
    rings = [circle_offsets(round(8 * radius), radius) for radius in radii]
    corners, weights = bilinear_taps(np.vstack([np.zeros((1, 2)), *rings]).round(12))
    dims = whole_number("the number of samples on the rings", len(corners), 2, MOST_DIMS)
    reach = int(np.abs(corners).max())
    return Layout(True, dims, reach, corners + reach, weights.astype(np.float32))


@lru_cache(maxsize=64, typed=True)
def _gradient_layout(sigma: float, block: int, bins: int, gradient: str) -> Layout:
    if gradient == "gaussian":
        sigma = real_number("sigma", sigma, 0.1, 32)
        x = np.arange(-math.ceil(3 * sigma), math.ceil(3 * sigma) + 1)
        smoothing = np.exp(-(x**2) / (2 * sigma**2))
        derivative = x * smoothing
    elif gradient in _FILTERS:
        smoothing, derivative = map(np.array, _FILTERS[gradient])
    else:
        raise ValueError(f"gradient must be gaussian, {', '.join(_FILTERS)}, not {gradient!r}")
    gain = derivative @ np.arange(len(derivative))  # on a ramp of slope one
    return Layout(
        False,
        whole_number("bins", bins, 1, 360),
        whole_number("block", block, 1, 128),
        (smoothing / smoothing.sum()).astype(np.float32),
        (derivative / gain).astype(np.float32),
    )


def local_vectors(
    images: ArrayLike,
    local: Rings | Gradients,
    *,
    out: NDArray[np.float32] | None = None,
    workers: int | None = None,
) -> NDArray[np.float32]:
    """Return `ring_samples` or `orientation_histograms`, whichever `local` has the settings of."""
    layout = local.layout()
    pixels, dims = grey_images(images), layout.dims
    rows = pixels.size // (pixels.shape[-1] or 1)
    work = ((*pixels.shape, dims), np.float32, rows, 0.3 * dims * pixels.size, 32, False)
    return execute(dispatch.local.vectors, pixels, layout, work, out, workers)


def ring_samples(
    images: ArrayLike,
    radii: Sequence[float] = (1, 2),
    *,
    out: NDArray[np.float32] | None = None,
    workers: int | None = None,
) -> NDArray[np.float32]:
    """Sample rings around every pixel into a vector of unit length (Alnajar 2016, section 2.3).

    A vector is the pixel, then `round(8 * radius)` bilinear samples for each ring, starting on the
    right and turning anticlockwise. The image is extended by repeating its edge pixels. A black
    neighbourhood gives the same vector as any other even grey.

    Parameters
    ----------
    images : (H, W) or (N, H, W) grey images
    radii : in pixels
    out, workers : an array for the result, and threads; by default as many as help

    Returns
    -------
    (..., H, W, samples), with 25 samples for the default radii.
    """
    return local_vectors(images, Rings(radii), out=out, workers=workers)


def orientation_histograms(
    images: ArrayLike,
    sigma: float = 0.75,
    block: int = 8,
    bins: int = 8,
    *,
    gradient: str = "gaussian",
    out: NDArray[np.float32] | None = None,
    workers: int | None = None,
) -> NDArray[np.float32]:
    """Sum gradient magnitudes by direction around every pixel (Alnajar 2016, section 2.4.3).

    Bin b is centred `360 * b / bins` degrees clockwise from the image's right, and each gradient
    is shared linearly between the two nearest bins. The image is extended by repeating its edge
    pixels. Every filter gives magnitude one on a ramp of slope one.

    Parameters
    ----------
    images : (H, W) or (N, H, W) grey images
    sigma : of the Gaussian derivative, in pixels; the other filters ignore it
    block : side of the square that is summed; it starts `block // 2` before the pixel
    bins : directions over the full circle
    gradient : "gaussian", "sobel1d", "sobel2d", "cubic", "diagonal" or "prewitt"
    out, workers : an array for the result, and threads; by default as many as help

    Returns
    -------
    (..., H, W, bins)
    """
    return local_vectors(images, Gradients(sigma, block, bins, gradient), out=out, workers=workers)
