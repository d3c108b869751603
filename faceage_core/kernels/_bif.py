"""Biologically inspired features."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import grey_images, whole_number
from faceage_core.kernels._calls import execute

# Guo et al.'s filters of sides 5, 7, ..., 35. Each band is two of them.
SIGMAS = (2.0, 2.8, 3.6, 4.5, 5.4, 6.3, 7.3, 8.2, 9.2, 10.2, 11.3, 12.3, 13.4, 14.6, 15.8, 17.0)
WAVELENGTHS = (
    *(2.5, 3.5, 4.6, 5.6, 6.8, 7.9, 9.1, 10.3),
    *(11.5, 12.7, 14.1, 15.4, 16.8, 18.2, 19.7, 21.2),
)
ASPECT = 0.3

_STEPS = range(3, 11)  # half the side of each band's cells
_GROUP = 9  # as in src/bif.pyx
_NEGLIGIBLE = 2e-6  # share of the strongest row filter


class _Bank(NamedTuple):
    layout: NDArray[np.int32]
    weights: NDArray[np.float32]
    steps: NDArray[np.int32]


def _quadrants(size: int, orientations: int) -> NDArray[np.float64]:
    """Return (even and odd, angles up to 90 degrees, y, x) for x and y from the centre outwards."""
    angle = np.pi / orientations * np.arange(orientations // 2 + 1)[:, None, None]
    y, x = np.ogrid[: size + 3, : size + 3]
    x = np.stack([x, -x])[:, None]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    spread = 2 * SIGMAS[size] ** 2
    envelope = np.exp(-(along**2 + (ASPECT * across) ** 2) / spread) * ASPECT / spread
    right, left = envelope * np.cos(2 * np.pi * along / WAVELENGTHS[size])
    parts = np.stack([right + left, right - left]) / 2
    parts[:, :, 0] /= 2  # the kernel adds each centre tap to itself
    parts[..., 0] /= 2
    return np.asarray(parts)


def _in_groups(filters: NDArray[np.float64]) -> NDArray[np.float64]:
    """From (filters, taps) to (groups, taps, _GROUP), filled up with zeros."""
    filled = np.pad(filters, [(0, -len(filters) % _GROUP if len(filters) else _GROUP), (0, 0)])
    return filled.reshape(-1, _GROUP, filters.shape[1]).swapaxes(1, 2)


@lru_cache(maxsize=16, typed=True)
def _bank(bands: int, orientations: int) -> _Bank:
    bands = whole_number("bands", bands, 1, len(_STEPS))
    orientations = whole_number("orientations", orientations, 1, 64)
    layout, weights, used = [], [], 0
    for size in range(2 * bands):
        even, odd = _quadrants(size, orientations)
        # Upright and level filters have no odd part.
        for part in (even, odd[1 : (orientations + 1) // 2]):
            taps = size + 3
            _, strengths, rows = np.linalg.svd(part.reshape(-1, taps), full_matrices=False)
            rows = rows[strengths > _NEGLIGIBLE * strengths.max(initial=0)][:_GROUP]
            columns = (part @ rows.T).swapaxes(1, 2).reshape(len(part), len(rows) * taps)
            across = _in_groups(rows).ravel()
            down = _in_groups(columns).ravel() if len(part) else across
            layout.append((used, used + across.size, len(rows), taps - 1, len(part)))
            weights += [across, down]
            used += across.size + down.size
    return _Bank(
        np.array(layout, np.int32).reshape(bands, 4, -1),
        np.concatenate(weights, dtype=np.float32),
        np.array(_STEPS[:bands], np.int32),
    )


def bif_cells(shape: tuple[int, ...], bands: int = 8) -> list[int]:
    """Return how many features each band has, for one orientation and images of (H, W)."""
    return [-(-shape[0] // step) * -(-shape[1] // step) for step in _STEPS[:bands]]


def bif(
    images: ArrayLike,
    bands: int = 8,
    orientations: int = 16,
    *,
    out: NDArray[np.float32] | None = None,
    workers: int | None = None,
) -> NDArray[np.float32]:
    """Describe images by biologically inspired features (Guo, Mu, Fu and Huang 2009).

    For each orientation, band b takes the larger response of two Gabor filters with sides
    `5 + 4b` and `7 + 4b`. A feature is that map's standard deviation in a square of side `6 + 2b`.
    The squares' centres lie `3 + b` apart, starting at the top left corner, and only their pixels
    inside the image count. The image is mirrored at its edges for filtering. Values and order are
    those of OpenCV contrib's `face.BIF`.

    Parameters
    ----------
    images : (H, W) or (N, H, W) grey images
    bands : from 1 to 8
    orientations : spread over 180 degrees; up to 64
    out, workers : an array for the result, and threads; by default as many as help

    Returns
    -------
    (..., features), by orientation, then band, then row and column.
    """
    pixels = grey_images(images)
    bank = _bank(bands, orientations)
    *batch, height, width = pixels.shape
    cells = sum(bif_cells((height, width), bands))
    cost = 1.5 * pixels.size * bands * orientations
    work = ((*batch, orientations * cells), np.float32, math.prod(batch) * bands, cost, 1, False)
    return execute(dispatch.bif.describe, pixels, (*bank, orientations), work, out, workers)
