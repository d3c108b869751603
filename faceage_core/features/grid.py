"""What all descriptors made of a grid of histograms share."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from faceage_core._base.checks import grey_images, grid_shape, whole_number
from faceage_core.features.base import FaceFeatures, faces_to_fit

_SAMPLE_IMAGES = 750  # the thesis's best size for the set that codes are learned from


class GridFeatures(FaceFeatures):
    """Square roots of each cell's relative frequencies, cell after cell, optionally reduced."""

    grid: tuple[int, int]
    cell_components: int | None
    random_state: Any
    per_patch = False

    def _learn_codes(self, images: NDArray[Any], random: np.random.RandomState) -> None:
        """Fit whatever `_count` needs."""

    @abstractmethod
    def _count(self, images: NDArray[Any], workers: int | None) -> NDArray[Any]:
        """Return (N, rows, columns, bins) histograms."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from a random sample of the faces.

        Parameters
        ----------
        X : array-like of shape (N, H, W)
            Grey faces.
        y : ignored

        Returns
        -------
        self
        """
        images = faces_to_fit(X)
        grid_shape(self.grid, images)
        random = check_random_state(self.random_state)
        sample = grey_images(images[random.permutation(len(images))[:_SAMPLE_IMAGES]])
        self._learn_codes(sample, random)
        self.cell_projection_ = self._fit_projection(sample)
        self.image_shape_ = images.shape[1:]
        return self

    def _describe(self, images: NDArray[Any], workers: int | None) -> NDArray[np.float32]:
        cells = self._root_frequencies(images, workers)
        if self.cell_projection_ is not None:
            # Cell by cell: a larger product would wake BLAS's threads, which then spin beside ours.
            cells = (cells[:, :, None] @ self.cell_projection_)[:, :, 0]
        return cells.reshape(len(cells), cells.shape[1] * cells.shape[2])

    def _root_frequencies(self, images: NDArray[Any], workers: int | None) -> NDArray[np.float32]:
        counts = self._count(images, workers).astype(np.float32, copy=False)
        counts /= counts.sum(axis=-1, keepdims=True)
        count, rows, columns, bins = counts.shape
        return np.sqrt(counts, out=counts).reshape(count, rows * columns, bins)

    def _fit_projection(self, sample: NDArray[Any]) -> NDArray[np.float32] | None:
        """Find a PCA for each set of codes, and whiten it halfway; more would amplify noise."""
        bins = self._count(sample[:0], 1).shape[-1]
        if self.cell_components is None:
            return None
        whole_number("the number of bins for cell_components to reduce", bins, 1, 4096)
        kept = whole_number("cell_components", self.cell_components, 1, bins)
        cells = self._root_frequencies(sample, self._workers)
        offsets = (cells - cells.mean(axis=0)).swapaxes(0, 1)
        groups = offsets if self.per_patch else offsets.reshape(1, -1, bins)
        projections = np.empty((len(groups), bins, kept), np.float32)
        for projection, group in zip(projections, groups, strict=True):
            variances, axes = np.linalg.eigh(group.T @ group)
            shares = (variances[-kept:] / (variances[-1] or 1)).clip(1e-4)
            projection[:] = (axes[:, -kept:] * shares**-0.25)[:, ::-1]
        return projections
