"""The result of calibrating one viewer."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from faceage_core.gaze.trials import Array, as_points


class Status(StrEnum):
    OK = "ok"
    UNCHANGED = "unchanged"  # the signal fits the templates as it is
    FEW_POINTS = "few points"
    UNCONSTRAINED = "unconstrained"  # the templates give little beyond their mean and spread
    TOO_FEW_POINTS = "too few points"  # from here on, there is no mapping
    NO_SPREAD = "no spread"
    NO_TEMPLATES = "no templates"


@dataclass(frozen=True, slots=True, eq=False)
class GazeMapping:
    """Takes a point p to `matrix @ p + shift`, which is NaN if there is no mapping.

    `covariances` is (2, 3, 3): for each output axis, that of its row of the matrix and its shift.
    """

    matrix: Array
    shift: Array
    status: Status = Status.OK
    covariances: Array | None = None

    @property
    def failed(self) -> bool:
        return bool(np.isnan(self.shift[0]))

    @classmethod
    def failure(cls, status: Status) -> "GazeMapping":
        return cls(np.full((2, 2), np.nan), np.full(2, np.nan), status)

    def __call__(self, points: ArrayLike) -> Array:
        """Map (n, 2) points. Those that are missing stay so."""
        return as_points("points", points) @ self.matrix.T + self.shift

    def followed_by(self, other: "GazeMapping") -> "GazeMapping":
        covariances = None
        if self.covariances is not None and other.covariances is not None:
            own = np.vstack([np.column_stack([self.matrix, self.shift]), (0, 0, 1)])
            carried = np.tensordot(other.matrix**2, self.covariances, axes=1)
            covariances = carried + own.T @ other.covariances @ own
        status = Status.OK if self.status is Status.UNCHANGED else self.status
        shift = other.matrix @ self.shift + other.shift
        return GazeMapping(other.matrix @ self.matrix, shift, status, covariances)

    def uncertainty(self, points: ArrayLike) -> Array:
        """Return the root mean square error that the mapping adds to each point, NaN if unknown."""
        rows = np.insert(as_points("points", points), 2, 1, axis=1)
        if self.covariances is None:
            return np.full(len(rows), np.nan)
        return np.asarray(np.sqrt(np.vecdot(rows @ self.covariances.sum(axis=0), rows).clip(0)))
