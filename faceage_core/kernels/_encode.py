"""Encoding with a fitted PCA tree."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core.kernels import _dispatch
from faceage_core.kernels._checks import finite_array, grey_images, grid_shape
from faceage_core.kernels._local import Gradients, Rings
from faceage_core.kernels._threads import run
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
    vectors: ArrayLike, tree: PCATree, *, workers: int | None = None
) -> NDArray[np.int32]:
    """Hard encoding: return the leaf that each of the (..., dims) vectors reaches, as (...)."""
    data = _vectors_for(tree, vectors)
    out = np.empty(data.shape[:-1], np.int32)
    arguments = (data.reshape(-1, tree.dims), tree.tables, out.reshape(-1))
    run(_dispatch.encode.codes, arguments, out.size, out.size * _vector_cost(tree, False), workers)
    return out


def tree_weights(
    vectors: ArrayLike, tree: PCATree, *, workers: int | None = None
) -> NDArray[np.float32]:
    """Soft encoding: share each of the (..., dims) vectors among all leaves, as (..., n_codes).

    Each node divides its weight in the ratio of its two Gaussians' densities at the vector's
    projection (Alnajar 2016, section 2.4.2). A vector's weights add up to one.
    """
    data = _vectors_for(tree, vectors)
    out = np.empty((*data.shape[:-1], tree.n_codes), np.float32)
    count = data.size // tree.dims
    arguments = (data.reshape(count, tree.dims), tree.tables, out.reshape(count, tree.n_codes))
    run(_dispatch.encode.weights, arguments, count, count * _vector_cost(tree, True), workers)
    return out


def tree_histograms(
    images: ArrayLike,
    tree: PCATree,
    grid: tuple[int, int] = (7, 5),
    local: Rings | Gradients = _DEFAULT_RINGS,
    soft: bool = True,
    *,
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
    workers : threads; by default as many as help

    Returns
    -------
    (..., rows, columns, n_codes); each histogram adds up to its cell's number of pixels.
    """
    pixels = grey_images(images)
    rows, columns = grid = grid_shape(grid, pixels)
    if not isinstance(local, Rings | Gradients):
        raise ValueError(f"local must be Rings(...) or Gradients(...), not {local!r}")
    plan = local.plan()
    _check_tree(tree, plan.dims, grid)
    out = np.zeros((*pixels.shape[:-2], rows, columns, tree.n_codes), np.float32)
    batch = out if pixels.ndim == 3 else out[None]
    arguments = (pixels, plan, tree.tables, bool(soft), batch)
    cost = pixels.size * _vector_cost(tree, soft)
    run(_dispatch.encode.histograms, arguments, len(batch) * rows, cost, workers)
    return out
