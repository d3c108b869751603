"""Encoding with a fitted PCA tree."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, grey_images, grid_shape
from faceage_core.kernels._calls import execute
from faceage_core.kernels._local import Gradients, Rings
from faceage_core.kernels._tree import PCATree

_DEFAULT_RINGS = Rings()


def _check_tree(tree: PCATree, dims: int, grid: tuple[int, ...] = ()) -> None:
    if not isinstance(tree, PCATree):
        raise ValueError(f"tree must be a PCATree from fit_tree, not {type(tree).__name__}")
    if tree.dims != dims:
        raise ValueError(f"the tree encodes vectors of length {tree.dims}, but these have {dims}")
    if tree.batch_shape not in ((), grid):
        wanted = f"one tree or one for each cell of the grid {grid}" if grid else "a single tree"
        raise ValueError(f"this needs {wanted}, not a batch of shape {tree.batch_shape}")


def _vectors_for(tree: PCATree, vectors: ArrayLike) -> NDArray[Any]:
    data = finite_array("vectors", vectors, np.float32)
    _check_tree(tree, data.shape[-1])
    return data


def _vector_cost(tree: PCATree, soft: bool) -> float:
    return (tree.dims + 15) * (tree.n_codes / 100 if soft else tree.n_codes.bit_length() / 25)


def tree_codes(
    vectors: ArrayLike,
    tree: PCATree,
    *,
    out: NDArray[np.int32] | None = None,
    workers: int | None = None,
) -> NDArray[np.int32]:
    """Hard encoding: return the leaf that each of the (..., dims) vectors reaches, as (...)."""
    data = _vectors_for(tree, vectors)
    count = data.size // tree.dims
    work = (data.shape[:-1], np.int32, count, count * _vector_cost(tree, False), 1, False)
    return execute(dispatch.encode.codes, data, tree.tables, work, out, workers)


def tree_weights(
    vectors: ArrayLike,
    tree: PCATree,
    *,
    out: NDArray[np.float32] | None = None,
    workers: int | None = None,
) -> NDArray[np.float32]:
    """Soft encoding: share each of the (..., dims) vectors among all leaves, as (..., n_codes).

    Each node divides its weight in the ratio of its two Gaussians' densities at the vector's
    projection (Alnajar 2016, section 2.4.2). A vector's weights add up to one.
    """
    data = _vectors_for(tree, vectors)
    count, shape = data.size // tree.dims, (*data.shape[:-1], tree.n_codes)
    work = (shape, np.float32, count, count * _vector_cost(tree, True), 1, False)
    return execute(dispatch.encode.weights, data, tree.tables, work, out, workers)


def tree_histograms(
    images: ArrayLike,
    tree: PCATree,
    grid: tuple[int, int] = (7, 5),
    local: Rings | Gradients = _DEFAULT_RINGS,
    soft: bool = True,
    *,
    out: NDArray[np.float32] | None = None,
    workers: int | None = None,
) -> NDArray[np.float32]:
    """Encode the local vector of every pixel and sum the codes in each cell of a grid.

    The result is that of `ring_samples` or `orientation_histograms`, then `tree_weights` or
    `tree_codes`, then a sum, but neither vectors nor codes are stored. No subtree is pruned.

    Parameters
    ----------
    images : (H, W) or (N, H, W) grey images
    tree : one tree, or a batch of shape `grid` with a tree for each cell
    grid : (rows, columns); cell row i starts at pixel row `i * H // rows`
    local : the local vectors that the tree was fitted on
    soft : share each pixel among all codes, or give it to one
    out, workers : an array for the result, and threads; by default as many as help

    Returns
    -------
    (..., rows, columns, n_codes); each histogram adds up to its cell's number of pixels.
    """
    pixels = grey_images(images)
    grid = grid_shape(grid, pixels)
    if not isinstance(local, Rings | Gradients):
        raise ValueError(f"local must be Rings(...) or Gradients(...), not {local!r}")
    layout, shape = local.layout(), (*pixels.shape[:-2], *grid, tree.n_codes)
    _check_tree(tree, layout.dims, grid)
    work = (
        shape,
        np.float32,
        math.prod(shape[:-2]),
        pixels.size * _vector_cost(tree, soft),
        1,
        True,
    )
    settings = (*tree.tables, *layout, bool(soft))
    return execute(dispatch.encode.histograms, pixels, settings, work, out, workers)
