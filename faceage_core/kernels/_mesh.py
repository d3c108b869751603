"""Surface areas of a deforming mesh."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import indices, packed, real_array, whole_number
from faceage_core.kernels._calls import Refused, execute

_MOST_PATCHES = 2**20


def _mesh(vertices: ArrayLike, triangles: ArrayLike) -> tuple[NDArray[Any], NDArray[np.int32]]:
    points = real_array("vertices", vertices)
    if points.ndim < 2 or points.shape[-1] != 3:
        raise ValueError(f"vertices must have shape (V, 3) or (..., V, 3), not {points.shape}")
    corners = indices("triangles", triangles, 0, min(points.shape[-2], 2**31) - 1)
    if corners.ndim != 2 or corners.shape[1] != 3:
        raise ValueError(f"triangles must have shape (T, 3), not {corners.shape}")
    return packed(points, np.float64), corners


def _areas(
    points: NDArray[np.float64],
    corners: NDArray[np.int32],
    patch_edges: NDArray[np.intp] | None,
    out: NDArray[np.float64] | None,
    workers: int | None,
) -> NDArray[np.float64]:
    frames, width = points.shape[:-2], len(corners) if patch_edges is None else len(patch_edges) - 1
    count = math.prod(frames)
    work = ((*frames, width), np.float64, count, count * len(corners), 8, False)
    try:
        return execute(dispatch.mesh.areas, points, (corners, patch_edges), work, out, workers)
    except Refused:
        raise ValueError("vertices must be finite, but hold NaN or infinity") from None


def triangle_areas(
    vertices: ArrayLike,
    triangles: ArrayLike,
    *,
    out: NDArray[np.float64] | None = None,
    workers: int | None = None,
) -> NDArray[np.float64]:
    """Return the area of every triangle in every frame.

    Parameters
    ----------
    vertices : (V, 3), (frames, V, 3) or (..., V, 3)
    triangles : (T, 3) indices of vertices
    out, workers : an array for the result, and threads; by default as many as help

    Returns
    -------
    (..., T)
    """
    return _areas(*_mesh(vertices, triangles), None, out, workers)


def patch_deformation(
    vertices: ArrayLike,
    triangles: ArrayLike,
    patches: ArrayLike,
    reference: int = 0,
    *,
    out: NDArray[np.float64] | None = None,
    workers: int | None = None,
) -> NDArray[np.float64]:
    """Return each patch's area over its area in one frame (Alnajar 2016, equation 4.6).

    Parameters
    ----------
    vertices : (frames, V, 3), or (..., frames, V, 3) for a batch of clips
    triangles : (T, 3) indices of vertices
    patches : (T,), the patch of each triangle, counted from 0; -1 leaves a triangle out
    reference : the frame whose areas count as one
    out, workers : an array for the result, and threads; by default as many as help

    Returns
    -------
    (..., frames, patches)
    """
    points, corners = _mesh(vertices, triangles)
    if points.ndim < 3 or points.shape[-3] == 0:
        raise ValueError(f"vertices must be (frames, V, 3) with some frames, not {points.shape}")
    reference = whole_number("reference", reference, 0, points.shape[-3] - 1)
    labels = indices("patches", patches, -1, _MOST_PATCHES)
    if labels.shape != (len(corners),):
        raise ValueError(f"patches must have shape ({len(corners)},), not {labels.shape}")

    left_out, *sizes = np.bincount(labels + 1, minlength=2)
    if not all(sizes):
        raise ValueError(f"patch {sizes.index(0)} has no triangles")
    by_patch = corners[np.argsort(labels, kind="stable")[left_out:]]
    areas = _areas(points, by_patch, np.cumsum([0, *sizes], dtype=np.intp), out, workers)
    initial = areas[..., reference, None, :].copy()
    if not initial.all():
        raise ValueError(
            f"patch {np.argwhere(initial == 0)[0, -1]} has no area in frame {reference}"
        )
    areas /= initial
    return areas
