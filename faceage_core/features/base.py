"""What all transformers of aligned grey faces share."""

import operator
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from faceage_core._base.threads import run, workers_for
from faceage_core.cluster import is_spread, spread
from faceage_core.faces.framing import TEXTURE_FRAMING, Framing
from faceage_core.learners.roles import FirstStep
from faceage_core.storage.saveable import Saveable

_FACES_A_TASK = 64  # faces, on a cluster
_MOST_TRIED = 2**20  # pixels; a model of larger pictures would take long to load


class GreyFaceEstimator(FirstStep, Saveable, BaseEstimator):
    """An estimator that takes (N, H, W) grey faces. `fit` sets `image_shape_`."""

    image_shape_: tuple[int, int]

    @property
    def framing(self) -> Framing:
        """The faces that it was fitted on or, before that, those of `load_faces`."""
        return Framing(vars(self).get("image_shape_", TEXTURE_FRAMING.shape))

    def trial_sample(self) -> NDArray[np.uint8] | None:
        height, width = map(operator.index, self.image_shape_)
        if min(height, width) < 1 or max(height, width) >= 2**31:
            raise ValueError(f"its faces have the shape {self.image_shape_}")
        if height * width > _MOST_TRIED:
            return None
        return np.random.default_rng(0).integers(256, size=(1, height, width), dtype=np.uint8)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class FaceFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GreyFaceEstimator, ABC):
    """From (N, H, W) grey faces to rows of features, on all cores."""

    n_jobs: int | None
    _nanoseconds_a_pixel = 30

    @abstractmethod
    def _describe(self, images: NDArray[Any], workers: int | None) -> NDArray[np.float32]:
        """Return (N, features), also for no faces."""

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Describe each face.

        Parameters
        ----------
        X : array-like of shape (N, H, W)
            Grey faces.

        Returns
        -------
        ndarray of float32, shape (N, features)
        """
        images = faces_as_fitted(self, X)
        if is_spread() and len(images) > _FACES_A_TASK:
            batches = (images[rows] for rows in gen_batches(len(images), _FACES_A_TASK))
            return np.concatenate(list(spread(FaceFeatures._transform, self, batches)))
        return self._transform(images)

    def _transform(self, images: NDArray[Any]) -> NDArray[np.float32]:
        features = np.empty((len(images), self._n_features_out), np.float32)
        # Threads share out the faces, or the rows of a single one.
        across, within = (self._workers, 1) if len(images) > 1 else (1, self._workers)

        def describe_range(start: int, stop: int) -> None:
            features[start:stop] = self._describe(images[start:stop], within)

        run(describe_range, (), len(images), images.size * self._nanoseconds_a_pixel, across)
        return features

    @property
    def _n_features_out(self) -> int:
        """scikit-learn names the features by this."""
        return int(self._describe(np.empty((0, *self.image_shape_), np.uint8), 1).shape[1])

    @property
    def _workers(self) -> int | None:
        return workers_for(self.n_jobs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def faces_to_fit(X: Any) -> NDArray[Any]:
    images = _stack(X)
    if len(images) == 0:
        raise ValueError("there are no images to fit on")
    return images


def faces_as_fitted(estimator: Any, X: Any) -> NDArray[Any]:
    check_is_fitted(estimator, "image_shape_")
    images = _stack(X)
    if images.shape[1:] != estimator.image_shape_:
        raise ValueError(
            f"the faces have shape {images.shape[1:]}, but the fit was on {estimator.image_shape_}"
        )
    return images


def _stack(X: Any) -> NDArray[Any]:
    if isinstance(X, list | tuple) and len(shapes := {np.shape(image) for image in X}) > 1:
        raise ValueError(f"the faces must have one shape, but have {sorted(shapes)[:4]}")
    images = np.asarray(X)
    if images.ndim != 3 or images.shape[-1] <= 4:
        raise ValueError(f"X must be a stack of grey faces of shape (N, H, W), not {images.shape}")
    return images
