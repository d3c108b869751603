"""Where the points of a circle fall between pixels."""

import numpy as np
from numpy.typing import NDArray


def circle_offsets(points: int, radius: float) -> NDArray[np.float64]:
    """Return (y, x) of evenly spaced points, starting on the right and turning anticlockwise."""
    angles = 2 * np.pi * np.arange(points) / points
    return np.column_stack([-radius * np.sin(angles), radius * np.cos(angles)])


def bilinear_taps(offsets: NDArray[np.float64]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Return each offset's pixels (near y, far y, near x, far x) and the weights of the four pairs.

    Measuring from the pixel nearer the centre gives mirror-image points identical weights.
    """
    near, fraction = np.trunc(offsets), np.abs(offsets) % 1
    corners = np.stack([near, near + np.sign(offsets) * (fraction > 0)], axis=-1)
    shares = np.stack([1 - fraction, fraction], axis=-1)
    weights = shares[:, 0, :, None] * shares[:, 1, None, :]
    return corners.reshape(-1, 4).astype(np.int32), weights.reshape(-1, 4)
