"""Surface areas of a deforming mesh."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import indices, packed, real_array, whole_number
from faceage_core.kernels._calls import Refused, execute

_MOST_PATCHES = 2**20


@dataclass(slots=True)  # quicker to make than a named tuple
class _Settings:
    vertices: int  # of one frame
    triangles: NDArray[np.int32]
    patch_edges: NDArray[np.intp] | None  # if given, the areas between two edges are added up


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
    vertices : array_like of shape (..., V, 3)
        Leading axes are frames.
    triangles : array_like of int, shape (T, 3)
        Indices of vertices.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    ndarray of float64, shape (..., T)

    Examples
    --------
    >>> from faceage_core import kernels
    >>> kernels.triangle_areas([[0, 0, 0], [4, 0, 0], [0, 3, 0]], [[0, 1, 2]]).tolist()
    [6.0]
    """
    vertices, triangles = _checked_mesh(vertices, triangles)
    return _areas(vertices, triangles, None, out, workers)


def patch_deformation(
    vertices: ArrayLike,
    triangles: ArrayLike,
    patches: ArrayLike,
    reference: int = 0,
    *,
    out: NDArray[np.float64] | None = None,
    workers: int | None = None,
) -> NDArray[np.float64]:
    """Return each patch's area over its area in one frame.

    Parameters
    ----------
    vertices : array_like of shape (..., frames, V, 3)
        Leading axes are a batch of clips.
    triangles : array_like of int, shape (T, 3)
        Indices of vertices.
    patches : array_like of int, shape (T,)
        The patch of each triangle, counted from 0; -1 leaves a triangle out.
    reference : int
        The frame whose areas count as one.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    ndarray of float64, shape (..., frames, patches)

    References
    ----------
    .. [1] F. Alnajar, "Automatic age and gaze estimation under uncontrolled conditions", PhD
       thesis, University of Amsterdam, 2016, equation 4.6.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> triangle = np.array([[0, 0, 0], [4, 0, 0], [0, 3, 0]])
    >>> kernels.patch_deformation([triangle, 2 * triangle], [[0, 1, 2]], patches=[0]).tolist()
    [[1.0], [4.0]]
    """
    vertices, triangles = _checked_mesh(vertices, triangles)
    if vertices.ndim < 3 or vertices.shape[-3] == 0:
        raise ValueError(f"vertices must be (frames, V, 3) with some frames, not {vertices.shape}")
    reference = whole_number("reference", reference, 0, vertices.shape[-3] - 1)
    patches = indices("patches", patches, -1, _MOST_PATCHES)
    if patches.shape != (len(triangles),):
        raise ValueError(f"patches must have shape ({len(triangles)},), not {patches.shape}")

    left_out, *sizes = np.bincount(patches + 1, minlength=2).tolist()
    if not all(sizes):
        raise ValueError(f"patch {sizes.index(0)} has no triangles")
    by_patch = np.argsort(patches, kind="stable")[left_out:]
    patch_edges = np.cumsum([0, *sizes], dtype=np.intp)
    areas = _areas(vertices, triangles[by_patch], patch_edges, out, workers)

    initial = areas[..., reference, None, :].copy()
    if not initial.all():
        flat_patch = np.nonzero(initial == 0)[-1][0]
        raise ValueError(f"patch {flat_patch} has no area in frame {reference}")
    areas /= initial
    return areas


def _checked_mesh(
    vertices: ArrayLike, triangles: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    vertices = real_array("vertices", vertices)
    shape = vertices.shape
    if len(shape) < 2 or shape[-1] != 3:
        raise ValueError(f"vertices must have shape (V, 3) or (..., V, 3), not {shape}")
    triangles = indices("triangles", triangles, 0, min(shape[-2], 2**31) - 1)
    if triangles.ndim != 2 or triangles.shape[1] != 3:
        raise ValueError(f"triangles must have shape (T, 3), not {triangles.shape}")
    return packed(vertices, np.float64), triangles


def _areas(
    vertices: NDArray[np.float64],
    triangles: NDArray[np.int32],
    patch_edges: NDArray[np.intp] | None,
    out: NDArray[np.float64] | None,
    workers: int | None,
) -> NDArray[np.float64]:
    count = vertices.shape[-2]
    frames = vertices.size // (3 * count or 1)
    try:
        return execute(
            dispatch.mesh.areas,
            vertices,
            _Settings(count, triangles, patch_edges),
            dtype=np.float64,
            nanoseconds=frames * len(triangles),
            align=8,  # the kernel takes up to this many frames at once
            out=out,
            workers=workers,
        )
    except Refused:
        raise ValueError("vertices must be finite, but hold NaN or infinity") from None
