"""Between yaw, pitch and roll and the head's axes, with x rightwards, y down and z away.

Yaw and pitch are the azimuth and elevation of the nose, and roll is the turn about that direction,
so the three stay apart in full profile.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def head_axes(angles: ArrayLike) -> NDArray[np.float64]:
    """From (..., 3) degrees to (..., 2, 3): the nose's direction, and from left to right ear."""
    yaw, pitch, roll = np.moveaxis(np.radians(angles), -1, 0)
    nose = np.stack(
        [np.sin(yaw) * np.cos(pitch), -np.sin(pitch), -np.cos(yaw) * np.cos(pitch)], axis=-1
    )
    level, down = _level_axes(nose, yaw)
    across = np.cos(roll)[..., None] * level + np.sin(roll)[..., None] * down
    return np.stack([nose, across], axis=-2)


def head_angles(axes: NDArray[Any]) -> NDArray[np.float64]:
    """Undo `head_axes`. The axes need not have unit length or be square to each other."""
    nose, across = axes[..., 0, :], axes[..., 1, :]
    nose = nose / np.linalg.norm(nose, axis=-1, keepdims=True)
    yaw = np.arctan2(nose[..., 0], -nose[..., 2])
    pitch = np.arctan2(-nose[..., 1], np.hypot(nose[..., 0], nose[..., 2]))
    level, down = _level_axes(nose, yaw)
    roll = np.arctan2(np.vecdot(across, down), np.vecdot(across, level))
    return np.asarray(np.degrees(np.stack([yaw, pitch, roll], axis=-1)))


def wrapped(degrees: NDArray[Any]) -> NDArray[np.float64]:
    """Return the same angles from -180 up to 180."""
    return np.asarray((degrees + 180) % 360 - 180)


def _level_axes(nose: NDArray[Any], yaw: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the rightward and downward axes of a head with no roll."""
    level = np.stack([np.cos(yaw), np.zeros_like(yaw), np.sin(yaw)], axis=-1)
    return level, np.cross(level, nose)
