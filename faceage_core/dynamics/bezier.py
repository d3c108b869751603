"""Sixteen Bézier volumes that carry the face's surface (Tao and Huang 1999).

Neighbouring volumes share the control points between them, so the surface never tears. The control
points move in motion units, which are the strongest modes of a smooth random movement.
"""

from functools import cache
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

UNITS = 80

# The volumes' borders along x, y and z in the common frame, and their degree along each.
_AXES = (((-125, -52, 0, 52, 125), 3), ((-95, -10, 55, 118, 200), 3), ((-75, 125), 1))
_MOVEMENTS = ((6.0, 45.0), (2.5, 18.0))  # deviation and reach of broad and of fine ones
_SKULL = ((0, 0), (0, 35))  # the ridge of the nose, which hardly moves


def motion_units(points: NDArray[Any]) -> NDArray[np.float64]:
    """Return (n, UNITS): how far each unit moves each of (n, 3) points, along one axis."""
    x, y, z = (_bernstein(values, *axis) for values, axis in zip(points.T, _AXES, strict=True))
    weights = np.einsum("ni,nj,nk->nijk", x, y, z).reshape(len(points), -1)  # equation 4.1
    return np.asarray(weights @ _control_modes())


def _bernstein(values: NDArray[Any], borders: tuple[int, ...], degree: int) -> NDArray[np.float64]:
    """Return each value's weights on all control points along one axis."""
    pieces = len(borders) - 1
    place = np.interp(values, borders, np.arange(pieces + 1))
    piece = np.minimum(place.astype(int), pieces - 1)
    u, weights = place - piece, np.zeros((len(values), pieces * degree + 1))
    for i in range(degree + 1):
        weights[range(len(u)), piece * degree + i] = (
            comb(degree, i) * u**i * (1 - u) ** (degree - i)
        )
    return weights


@cache
def _control_modes() -> NDArray[np.float64]:
    lines = [
        np.interp(np.arange((len(borders) - 1) * degree + 1) / degree, range(len(borders)), borders)
        for borders, degree in _AXES
    ]
    controls = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).reshape(-1, 3)
    squares = cdist(*2 * [controls * (1, 1, 0.05)], "sqeuclidean")
    covariance = sum(size**2 * np.exp(-squares / (2 * reach**2)) for size, reach in _MOVEMENTS)
    freedom = 1 - 0.9 * np.exp(-cdist(controls[:, :2], _SKULL, "sqeuclidean").min(axis=1) / 1250)
    strengths, modes = np.linalg.eigh(covariance * np.outer(freedom, freedom))
    return np.asarray(modes[:, -UNITS:] * np.sqrt(strengths[-UNITS:]))
