"""The result of calibrating one viewer."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from faceage_core.gaze.trials import Array, as_points


class Status(StrEnum):
    """How a calibration went. `advice` explains each."""

    OK = "ok"
    UNCHANGED = "unchanged"
    SPLIT = "split"
    MIXED_TEMPLATES = "mixed templates"
    FEW_POINTS = "few points"
    UNCONSTRAINED = "unconstrained"
    NOISY = "noisy"
    TOO_FEW_POINTS = "too few points"  # from here on, there is no mapping
    NO_SPREAD = "no spread"
    NO_TEMPLATES = "no templates"

    @property
    def advice(self) -> str:
        """What the status means and what to do, in sentences."""
        return _ADVICE[self]


_ADVICE = {
    Status.OK: "The templates fix the mapping well.",
    Status.UNCHANGED: "The signal already fits the templates, so it is left as it is; use it so.",
    Status.SPLIT: (
        "No one mapping fits all the stimuli, so each part has its own. The head or the tracker"
        " moved, the rows are of several people, or the templates' screens differ. If you know"
        " which rows belong together, name their column with --session-column."
    ),
    Status.MIXED_TEMPLATES: (
        "The templates' subjects seem to place the stimuli in two ways, so the results lie between"
        " those. Check that they all had the same screen and pixels."
    ),
    Status.FEW_POINTS: (
        "There are fewer than about 8 fixations, so the mapping is rough; record more stimuli."
    ),
    Status.UNCONSTRAINED: (
        "The signal matches little more than the templates' mean and spread, so the mapping is"
        " rough. Check that the stimuli are named rightly, and add some with clear objects."
    ),
    Status.NOISY: (
        "The points scatter widely around the templates, so the mapping is rough; go by its"
        " uncertainty. If the rows are of several people, name them with --subject-column."
    ),
    Status.TOO_FEW_POINTS: (
        "Fewer than 3 points are on stimuli with templates, so there is no mapping; check the"
        " columns, and how many samples are lost."
    ),
    Status.NO_SPREAD: (
        "The signal or its templates never change along one axis, so there is no mapping; check"
        " that the columns are those of the gaze."
    ),
    Status.NO_TEMPLATES: (
        "Nobody with another name looked at these stimuli, so there is no mapping; give templates"
        " from other people, or start from --images."
    ),
}


@dataclass(frozen=True, slots=True, eq=False)
class GazeMapping:
    """Takes a point p to `matrix @ p + shift`, which is NaN if there is no mapping.

    Attributes
    ----------
    matrix : ndarray, shape (2, 2)
    shift : ndarray, shape (2,)
    status : Status
    covariances : ndarray, shape (2, 3, 3), optional
        For each output axis, that of its row of the matrix and its shift.

    Examples
    --------
    >>> GazeMapping(np.diag([2.0, -1.0]), np.array([0.0, 600.0]))([(10, 20)])
    array([[ 20., 580.]])
    """

    matrix: Array
    shift: Array
    status: Status = Status.OK
    covariances: Array | None = None

    @property
    def failed(self) -> bool:
        """Whether there is no mapping."""
        return bool(np.isnan(self.shift[0]))

    @classmethod
    def failure(cls, status: Status) -> GazeMapping:
        """Make the mapping that takes every point to NaN.

        Parameters
        ----------
        status : Status
            The reason.

        Returns
        -------
        GazeMapping
        """
        return cls(np.full((2, 2), np.nan), np.full(2, np.nan), status)

    def __call__(self, points: ArrayLike) -> Array:
        """Map points. Those that are missing stay so.

        Parameters
        ----------
        points : array-like, shape (n, 2)

        Returns
        -------
        ndarray, shape (n, 2)
        """
        return as_points("points", points) @ self.matrix.T + self.shift

    def homogeneous(self) -> Array:
        """Give the one matrix that maps (x, y, 1).

        Returns
        -------
        ndarray, shape (3, 3)
        """
        return np.vstack([np.column_stack([self.matrix, self.shift]), (0, 0, 1)])

    def doubted(self, status: Status) -> GazeMapping:
        """Put a status that warns in the place of `ok` or `unchanged`.

        Parameters
        ----------
        status : Status

        Returns
        -------
        GazeMapping
        """
        is_trusted = self.status in (Status.OK, Status.UNCHANGED)
        return replace(self, status=status) if is_trusted else self

    def followed_by(self, other: GazeMapping) -> GazeMapping:
        """Apply another mapping after this one.

        Parameters
        ----------
        other : GazeMapping

        Returns
        -------
        GazeMapping
            With the errors of both.
        """
        covariances = None
        if self.covariances is not None and other.covariances is not None:
            own = self.homogeneous()
            carried = np.tensordot(other.matrix**2, self.covariances, axes=1)
            covariances = carried + own.T @ other.covariances @ own
        status = Status.OK if self.status is Status.UNCHANGED else self.status
        shift = other.matrix @ self.shift + other.shift
        return GazeMapping(other.matrix @ self.matrix, shift, status, covariances)

    def uncertainty(self, points: ArrayLike) -> Array:
        """Estimate the error that the mapping adds, without the signal's own noise.

        Parameters
        ----------
        points : array-like, shape (n, 2)
            Of the signal, before they are mapped.

        Returns
        -------
        ndarray, shape (n,)
            The root mean square error at each, in the templates' units. NaN if it is unknown.
        """
        rows = np.insert(as_points("points", points), 2, 1, axis=1)
        if self.covariances is None:
            return np.full(len(rows), np.nan)
        variances = np.vecdot(rows @ self.covariances.sum(axis=0), rows)
        return np.asarray(np.sqrt(variances.clip(0)))
