"""Where the points of a circle fall between pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Taps(NamedTuple):
    """The four pixels around each of some points, as offsets from the centre."""

    rows: NDArray[np.int32]  # (points, 2): nearer the centre, then farther
    columns: NDArray[np.int32]  # (points, 2), likewise
    weights: NDArray[np.float64]  # (points, 4): the near row's two pixels, then the far row's

    @property
    def corners(self) -> NDArray[np.int32]:
        """(points, 4): near y, far y, near x and far x, as the kernels take them."""
        return np.hstack([self.rows, self.columns])

    @property
    def reach(self) -> int:
        return int(np.abs(self.corners).max())


def circle_offsets(points: int, radius: float) -> NDArray[np.float64]:
    """Return (y, x) of evenly spaced points, starting on the right and turning anticlockwise."""
    angles = 2 * np.pi * np.arange(points) / points
    return np.column_stack([-radius * np.sin(angles), radius * np.cos(angles)])


def bilinear_taps(offsets: NDArray[np.float64]) -> Taps:
    """Measuring from the pixel nearer the centre gives mirror-image points identical weights."""
    y, x = offsets.T
    rows, row_shares = _linear_taps(y)
    columns, column_shares = _linear_taps(x)
    weights = row_shares[:, :, None] * column_shares[:, None, :]
    return Taps(rows, columns, weights.reshape(-1, 4))


def _linear_taps(offsets: NDArray[np.float64]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    far_share = np.abs(offsets) % 1
    near = np.trunc(offsets)
    far = np.where(far_share > 0, near + np.sign(offsets), near)
    pixels = np.column_stack([near, far]).astype(np.int32)
    return pixels, np.column_stack([1 - far_share, far_share])
