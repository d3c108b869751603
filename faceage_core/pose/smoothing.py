"""An angle over time, as a chain of densities on a grid of degrees."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base.checks import finite_array, real_number

ANGLES = np.arange(-90.0, 91)
POSES = (-90, -45, 0, 45, 90)

_WILD = 1e-4  # of a peak: the weight of a wrong measurement, or of a jump
_STEPS_A_DOUBLING = 8  # of the walk's width; times between frames that are nearly equal share one


def angle_evidence(angles: ArrayLike, deviations: ArrayLike = 3.0) -> NDArray[np.float64]:
    """Turn measured angles into evidence for `smooth_angles`.

    Parameters
    ----------
    angles : array-like
        Measurements in degrees, or NaN where there is none.
    deviations : array-like
        Their standard deviations.

    Returns
    -------
    ndarray of shape (..., 181)
        A Gaussian over `ANGLES` for each measurement, and an even row for NaN.
    """
    offsets = (ANGLES - np.clip(angles, -90, 90)[..., None]) / np.asarray(deviations)[..., None]
    return np.asarray(np.nan_to_num(np.exp(-(offsets**2) / 2), nan=1) + _WILD)


def smooth_angles(
    evidence: ArrayLike, times: ArrayLike, pairwise: str = "walk", speed: float = 75.0
) -> NDArray[np.float64]:
    """Return each frame's density over `ANGLES`, given all frames.

    Parameters
    ----------
    evidence : array-like of shape (..., frames, 181)
        From `angle_evidence` or `PoseCodebook.densities`. A frame with no face has an even row.
    times : array-like of shape (frames,)
        In seconds.
    pairwise : {"walk", "paper"}
        A random walk that now and then jumps; or the fixed Gaussian of section 4.3, which
        ignores the times and pulls towards 0.
    speed : float
        The deviation of a step of the walk, in degrees for each second between its frames.

    Returns
    -------
    ndarray of shape (..., frames, 181)

    Examples
    --------
    >>> densities = smooth_angles(angle_evidence([10, np.nan, 20]), times=[0, 0.1, 0.2])
    >>> round(densities[1] @ ANGLES)
    15
    """
    from faceage_core.kernels import chain_marginals  # which photos need not load

    steps = np.diff(finite_array("times", times, np.float64))
    if (steps <= 0).any() or np.shape(evidence)[-2:] != (len(steps) + 1, len(ANGLES)):
        raise ValueError(
            f"need rising times, and {len(ANGLES)} values of evidence for each of them"
        )
    if pairwise not in ("walk", "paper"):
        raise ValueError(f"pairwise must be walk or paper, not {pairwise!r}")
    if pairwise == "paper" or not len(steps):
        return chain_marginals(evidence, _papers_gaussian())
    widths = (real_number("speed", speed, 1e-3, 1e6) * steps).clip(0.5, 128)
    kinds, links = np.unique(np.rint(_STEPS_A_DOUBLING * np.log2(widths)), return_inverse=True)
    return chain_marginals(evidence, [_walk(kind) for kind in kinds.tolist()], links)


def nearest_pose(angles: ArrayLike, poses: Sequence[float] = POSES) -> NDArray[np.intp]:
    return np.asarray(abs(np.asarray(angles)[..., None] - poses).argmin(axis=-1))


def pose_chances(densities: NDArray[Any], poses: Sequence[float] = POSES) -> NDArray[np.float64]:
    """From (..., 181) to (..., poses): the share of each density that lies nearest to each pose."""
    masses = densities @ np.eye(len(poses))[nearest_pose(ANGLES, poses)]
    return np.asarray(masses / masses.sum(axis=-1, keepdims=True))


def likeliest_angles(densities: NDArray[Any]) -> NDArray[np.float64]:
    """Return each density's peak, between grid points, as the mean of its upper half."""
    top = (densities - densities.max(axis=-1, keepdims=True) / 2).clip(0)
    top *= abs(ANGLES - ANGLES[densities.argmax(axis=-1), None]) <= 10  # not a second peak
    return np.asarray(top @ ANGLES / top.sum(axis=-1))


@lru_cache(maxsize=16)
def _walk(kind: float) -> NDArray[np.float64]:
    width = 2 ** (kind / _STEPS_A_DOUBLING)
    # Reflecting at the ends keeps the walk from favouring the middle.
    offsets = (ANGLES[:, None] - np.stack([ANGLES, -181 - ANGLES, 181 - ANGLES])[:, None]) / width
    return np.asarray((np.exp(-(offsets**2) / 2).sum(axis=0)).clip(_WILD))


@lru_cache(maxsize=1)
def _papers_gaussian() -> NDArray[np.float64]:
    now, then, correlation = ANGLES[:, None] / 2500**0.5, ANGLES / 5000**0.5, 0.8
    distances = (now**2 + then**2 - 2 * correlation * now * then) / (1 - correlation**2)
    return np.asarray(np.exp(-distances / 2))
