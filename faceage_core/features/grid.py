"""What all descriptors made of a grid of histograms share."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from faceage_core.kernels._checks import grey_images, grid_shape, whole_number
from faceage_core.kernels._threads import run, workers_for

_SAMPLE_IMAGES = 750  # the thesis's best size for the set that codes are learned from
_NANOSECONDS_A_PIXEL = 30


class GridFeatures(TransformerMixin, BaseEstimator, ABC):
    """Square roots of each cell's relative frequencies, cell after cell, optionally reduced."""

    grid: tuple[int, int]
    cell_components: int | None
    random_state: Any
    n_jobs: int | None
    per_patch = False

    def _learn_codes(self, images: NDArray[Any], random: np.random.RandomState) -> None:
        """Fit whatever `_count` needs."""

    @abstractmethod
    def _count(self, images: NDArray[Any], workers: int | None) -> NDArray[Any]:
        """Return (N, rows, columns, bins) histograms."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from a random sample of the (N, H, W) grey faces."""
        images = _stack(X)
        grid_shape(self.grid, images)
        if len(images) == 0:
            raise ValueError("there are no images to fit on")
        random = check_random_state(self.random_state)
        sample = grey_images(images[random.permutation(len(images))[:_SAMPLE_IMAGES]])
        self._learn_codes(sample, random)
        self.cell_projection_ = self._fit_projection(sample)
        self.image_shape_: tuple[int, int] = images.shape[1:]
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Return a row of float32 features for each of the (N, H, W) grey faces."""
        check_is_fitted(self, "image_shape_")
        images = _stack(X)
        if images.shape[1:] != self.image_shape_:
            raise ValueError(
                f"these faces have shape {images.shape[1:]}, but the fit was on {self.image_shape_}"
            )
        features = np.empty((len(images), self._describe(images[:0], 1).shape[1]), np.float32)
        # Threads share out the faces, or the rows of a single one.
        across, within = (self._workers, 1) if len(images) > 1 else (1, self._workers)

        def describe_range(start: int, stop: int) -> None:
            features[start:stop] = self._describe(images[start:stop], within)

        run(describe_range, (), len(images), images.size * _NANOSECONDS_A_PIXEL, across)
        return features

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

    @property
    def _workers(self) -> int | None:
        return workers_for(self.n_jobs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _stack(X: Any) -> NDArray[Any]:
    if isinstance(X, list | tuple) and len(shapes := {np.shape(image) for image in X}) > 1:
        raise ValueError(f"the faces must have one shape, but have {sorted(shapes)[:4]}")
    images = np.asarray(X)
    if images.ndim != 3 or images.shape[-1] <= 4:
        raise ValueError(f"X must be a stack of grey faces of shape (N, H, W), not {images.shape}")
    return images
