"""From a moving mesh, in the common frame, to signals over time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from faceage_core import kernels
from faceage_core.dynamics.face_model import PATCHES, patch_mesh
from faceage_core.faces import mesh

DISPLACEMENTS = ("eyelid", "cheek", "lip_corner")

_EYES = np.array([mesh.LEFT_EYE, mesh.RIGHT_EYE])
_CHEEKS = mesh.FIDUCIALS[12:14]


def lip_amplitude(vertices: NDArray[Any]) -> NDArray[np.float64]:
    """Return equation 4.5 for (frames, V, 3), smoothed."""
    return kernels.smooth_4253h_twice(_spread(vertices, mesh.LIP_CORNERS, 0).mean(axis=0))


def deformations(vertices: NDArray[Any], reference: int) -> NDArray[np.float64]:
    """Return (patches, left and right, frames): each area over that in one frame, smoothed."""
    areas = kernels.patch_deformation(vertices, *patch_mesh(), reference)
    return kernels.smooth_4253h_twice(areas.reshape(-1, 2, len(PATCHES)).T)


def displacements(vertices: NDArray[Any], reference: int) -> NDArray[np.float64]:
    """Return (3, left and right, frames): the amplitudes of lids, cheeks and lip corners."""
    outer, inner, lid = (vertices[:, _EYES[:, at]] for at in (0, 8, 12))
    heights, widths = (
        np.linalg.norm(each, axis=-1).T for each in (lid - (outer + inner) / 2, outer - inner)
    )
    others = (_spread(vertices, pair, reference) for pair in (_CHEEKS, mesh.LIP_CORNERS))
    return kernels.smooth_4253h_twice([heights / widths, *others])


def _spread(vertices: NDArray[Any], pair: tuple[int, ...], reference: int) -> NDArray[np.float64]:
    """Return (2, frames): two points' distances from their first midpoint, over their first gap."""
    points = vertices[:, list(pair)]
    left, right = points[reference]
    return np.asarray(
        np.linalg.norm(points - (left + right) / 2, axis=-1).T / np.linalg.norm(right - left)
    )
