"""The generic face, its patches, and the frame in which faces are compared.

In that frame the eyes' midpoint is the origin, and the eye centres lie 100 apart on the x axis. y
points down and z away from the camera.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from scipy.spatial import Delaunay

from faceage_core.faces import mesh
from faceage_core.models import MEAN_FACE

EYE_DISTANCE = 100
VERTICES = 468  # the landmarks without the irises

# The outline of each patch on the image's left, by landmarks; the right ones are mirror images.
_OUTLINES = {
    "eyebrow": (9, 151, 108, 69, 104, 68, 71, 70, 46, 53, 52, 65, 55, 8),
    "eyelid": (55, 65, 52, 53, 46, 113, 33, 160, 159, 158, 133, 189),
    "eye_side": (70, 71, 139, 34, 227, 116, 111, 31, 33, 113, 46),
    "cheek": (31, 111, 116, 123, 187, 207, 206, 203, 142, 100, 120, 230, 229, 228),
    "mouth_side": (203, 206, 207, 187, 192, 214, 210, 202, 43, 61, 185, 92),
    "mouth": (164, 167, 165, 92, 185, 61, 43, 106, 182, 83, 18),
    "chin": (18, 83, 182, 106, 43, 202, 210, 170, 140, 171, 175),
}
PATCHES = tuple(_OUTLINES)
_EYE_CORNERS = np.array([[eye[0], eye[8]] for eye in (mesh.LEFT_EYE, mesh.RIGHT_EYE)])
_NOSE_DROP = np.radians(35)  # of the plane through eyes and nose tip, on a face that looks level


def eye_centres(points: NDArray[Any]) -> NDArray[Any]:
    """From (..., V, 3) to (..., 2, 3): midway between each eye's corners."""
    return np.asarray(points[..., _EYE_CORNERS, :].mean(axis=-2))


def normalise_pose(points: NDArray[Any]) -> NDArray[np.float64]:
    """Take (..., V, 3) into the common frame, by the eye centres and nose tip (equation 4.4)."""
    left, right = np.moveaxis(eye_centres(points), -2, 0)
    origin, across = (left + right) / 2, right - left
    normal = np.cross(across, points[..., mesh.NOSE_TIP, :] - origin)
    axes = np.stack([across, np.cross(normal, across), normal], axis=-2)
    lengths = np.linalg.norm(axes, axis=-1, keepdims=True)
    if not (lengths > 0).all():
        raise ValueError("the eyes and the nose tip lie on one line")
    cos, sin = np.cos(_NOSE_DROP), np.sin(_NOSE_DROP)
    axes = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]) @ (axes / lengths)
    scale = EYE_DISTANCE / lengths[..., :1, :]
    return np.asarray((points - origin[..., None, :]) @ axes.swapaxes(-1, -2) * scale)


@cache
def generic_face() -> NDArray[np.float64]:
    return np.asarray(np.load(MEAN_FACE)[:VERTICES], float)


@cache
def patch_mesh() -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return (T, 3) triangles, and their patches: 0 to 6 on the left, then the right, or -1."""
    flat = generic_face()[:, :2]
    triangles = Delaunay(flat).simplices
    patches = np.full(len(triangles), -1)
    for index, outline in enumerate(_OUTLINES.values()):
        polygon = flat[list(outline)].astype(np.float32)
        for triangle, (x, y) in enumerate(flat[triangles].mean(axis=1).tolist()):
            if cv2.pointPolygonTest(polygon, (-abs(x), y), False) > 0:
                patches[triangle] = index + len(PATCHES) * (x > 0)
    return triangles, patches


def warped_face(landmarks: Sequence[int], points: NDArray[Any]) -> NDArray[np.float64]:
    """Return (..., V, 3): the generic face, bent so that these landmarks lie on (..., n, 3) points.

    The bend is a thin-plate spline over the generic face's front view.
    """
    generic = generic_face()
    known = generic[list(landmarks)]
    spread = RBFInterpolator(known[:, :2], np.eye(len(known)))(generic[:, :2])
    rest = generic - spread @ known  # the relief that the spline cannot know
    return np.asarray(spread @ points + rest @ best_turn(known, points))


def best_turn(source: NDArray[Any], targets: NDArray[Any]) -> NDArray[Any]:
    """Return the scaled rotation that best takes (n, 3) to each of (..., n, 3), but for a shift."""
    source = source - source.mean(axis=0)
    left, strengths, right = np.linalg.svd(source.T @ targets)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(strengths.sum(axis=-1)[..., None, None] / np.sum(source**2) * left @ right)
