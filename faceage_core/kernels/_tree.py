"""The PCA tree, a codebook for local vectors, and how it is fitted."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, whole_number
from faceage_core._base.threads import count_workers, run
from faceage_core.kernels._local import MOST_DIMS

_WIDEST_VECTOR = 16  # floats
_DEVIATION_FLOOR = 1e-3  # of the root's spread


class PCATree:
    """A tree of median splits, or a batch of such trees along leading axes. It is immutable.

    Node 0 is the root, and the children of node n are 2n + 1 (left) and 2n + 2. Codes number the
    leaves from left to right.

    Attributes
    ----------
    directions : (..., n_codes - 1, dims), on which each node projects a vector
    thresholds : (..., n_codes - 1); a vector goes right when its projection is greater
    means, deviations : (..., n_codes - 1, 2), of the Gaussians of the left and right projections
    """

    MOST_CODES = 2**16

    def __init__(
        self, directions: ArrayLike, thresholds: ArrayLike, means: ArrayLike, deviations: ArrayLike
    ) -> None:
        self.directions = _frozen("directions", directions)
        self.thresholds = _frozen("thresholds", thresholds)
        self.means = _frozen("means", means)
        self.deviations = _frozen("deviations", deviations)
        nodes = self.thresholds.shape
        expected = (nodes, (*nodes, 2), (*nodes, 2))
        if (self.directions.shape[:-1], self.means.shape, self.deviations.shape) != expected:
            shapes = ", ".join(f"{name} {array.shape}" for name, array in self.arrays().items())
            raise ValueError(f"the tree's arrays do not describe the same nodes: {shapes}")
        if not (self.deviations > 0).all():
            raise ValueError("the tree's deviations must be positive")
        self.batch_shape: tuple[int, ...] = nodes[:-1]
        self.n_codes = _code_count(nodes[-1] + 1)
        self.dims = whole_number("the length of a vector", self.directions.shape[-1], 1, MOST_DIMS)
        self.tables = (self.n_codes, self.dims, self._direction_table(), self._split_table())

    def arrays(self) -> dict[str, NDArray[np.float32]]:
        """Return the arguments that rebuild this tree."""
        names = ("directions", "thresholds", "means", "deviations")
        return {name: getattr(self, name) for name in names}

    def __reduce__(self) -> tuple[Any, ...]:
        return PCATree, tuple(self.arrays().values())  # a copied table would lose its alignment

    def __repr__(self) -> str:
        return f"PCATree(n_codes={self.n_codes}, dims={self.dims}, batch_shape={self.batch_shape})"

    def _table(self, values: NDArray[Any], width: int) -> NDArray[np.float32]:
        """Lay out one row a node as src/traversal.pxd reads them: from row 1, padded, aligned."""
        shape = (math.prod(self.batch_shape), max(self.n_codes, 4), width)
        memory = np.zeros(math.prod(shape) + _WIDEST_VECTOR, np.float32)
        first = -memory.ctypes.data // memory.itemsize % _WIDEST_VECTOR
        table = memory[first : first + math.prod(shape)].reshape(shape)
        rows = values.reshape(-1, *values.shape[-2:])
        table[:, 1 : self.n_codes, : rows.shape[-1]] = rows
        return table

    def _direction_table(self) -> NDArray[np.float32]:
        return self._table(self.directions, math.ceil(self.dims / _WIDEST_VECTOR) * _WIDEST_VECTOR)

    def _split_table(self) -> NDArray[np.float32]:
        centres = self.means.astype(np.float64) - self.thresholds[..., None]
        precisions = self.deviations.astype(np.float64) ** -2
        # Each side's log density as a polynomial in the distance past the threshold.
        log_densities = np.stack(
            [
                -precisions / 2,
                precisions * centres,
                (np.log(precisions) - precisions * centres**2) / 2,
            ],
            axis=-1,
        )
        log_odds = (log_densities[..., 0, :] - log_densities[..., 1, :]) / math.log(2)
        rows = np.concatenate([-self.thresholds[..., None], log_odds.clip(-1e38, 1e38)], axis=-1)
        return self._table(rows, 4)


def _frozen(name: str, values: ArrayLike) -> NDArray[np.float32]:
    array = finite_array(name, values, np.float32, largest=1e18).copy()  # projections of 1e15
    array.flags.writeable = False
    return array


def _code_count(n_codes: int) -> int:
    n_codes = whole_number("n_codes", n_codes, 2, PCATree.MOST_CODES)
    if n_codes & (n_codes - 1):
        raise ValueError(f"n_codes must be a power of two, not {n_codes}")
    return n_codes


def fit_tree(vectors: ArrayLike, n_codes: int = 256, *, workers: int | None = None) -> PCATree:
    """Learn a codebook by halving the vectors again and again (Alnajar 2016, sections 2.3, 2.4.2).

    Each node splits at the median of its principal component, and fits a Gaussian to each side.
    Vectors that tie at the median stay together, on the side that balances the split better. No
    Gaussian is narrower than a thousandth of the root's spread.

    Parameters
    ----------
    vectors : (n, dims), or (..., n, dims) for a batch of trees; n is at least `n_codes`
    n_codes : leaves, a power of two
    workers : threads; by default as many as help
    """
    data = finite_array("vectors", vectors, np.float32)
    n_codes = _code_count(n_codes)
    if data.ndim < 2:
        raise ValueError(f"vectors must have shape (n, dims) or (..., n, dims), not {data.shape}")
    *batch, count, dims = data.shape
    whole_number("the length of a vector", dims, 1, MOST_DIMS)
    whole_number(f"the number of vectors for {n_codes} codes", count, n_codes, 2**31 - 1)

    trees, nodes, depth = math.prod(batch), n_codes - 1, n_codes.bit_length() - 1
    _, _, means, deviations = fitted = [
        np.zeros((trees, nodes, *shape), np.float32) for shape in [(dims,), (), (2,), (2,)]
    ]
    order = np.tile(np.arange(count, dtype=np.int32), (trees, 1))
    ranges = np.zeros((trees, 2 * n_codes, 2), np.int64)
    ranges[:, 1, 1] = count
    arguments = (data.reshape(trees, count, dims), order, ranges, *fitted)

    # Grow level by level until there are subtrees enough to keep every thread busy.
    level_cost = data.size * max(0.5, dims / 50)
    threads = count_workers(workers, level_cost * depth)
    grow, moments, level = dispatch.tree_fit.grow, None, 0
    while threads > 1 and trees << level < 4 * threads and level < depth - 1:
        children = np.zeros((trees << level + 1, dispatch.tree_fit.moments_length(dims)))
        run(grow, (*arguments, level, 0, moments, children), trees << level, level_cost, threads)
        moments, level = children, level + 1
    rest = depth - level
    run(grow, (*arguments, level, rest, moments, None), trees << level, level_cost * rest, threads)

    root_spread = np.hypot(np.ptp(means[:, 0], axis=1) / 2, deviations[:, 0].max(axis=1))
    floor = _DEVIATION_FLOOR * np.where(root_spread > 1e-15, root_spread, 1)
    np.maximum(deviations, floor[:, None, None], out=deviations)
    return PCATree(*(array.reshape(*batch, *array.shape[1:]) for array in fitted))
