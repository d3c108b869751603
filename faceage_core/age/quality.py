"""Age from the features that suit each face's quality: section 6.3.5 of Alnajar 2016."""

from collections.abc import Sequence
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin, clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.validation import check_consistent_length

from faceage_core._base.progress import Progress, no_progress
from faceage_core.age.folds import fold_errors, subject_folds
from faceage_core.age.regression import AgeRegressor
from faceage_core.faces.degrade import degradation, degrade
from faceage_core.features.base import GreyFaceEstimator, faces_as_fitted, faces_to_fit
from faceage_core.features.presets import quality_features
from faceage_core.features.quality_cues import quality_cues
from faceage_core.io.images import Pixels
from faceage_core.learners.forest import MedianForest

_MOST_VALIDATED = 2400  # faces


class QualityRouter(RegressorMixin, GreyFaceEstimator):
    """Detect each face's quality from its pixels, and use the model that was best at that quality.

    It takes (N, H, W) 8-bit grey faces. `fit` degrades good ones to each level, picks the level's
    features by cross-validation on at most 2,400 of them, and trains the level's model on all.

    Parameters
    ----------
    features : sequence of transformers, or None
        The unfitted transformers to choose from; by default `presets.quality_features`.
    regressor : regressor or None
        Follows the features; by default `AgeRegressor`.
    degradation : str
        "jpeg", "quantisation" or "scaling".
    levels : sequence of float or None
        Of that degradation, from best to worst; by default the thesis's.
    folds : int
        Of the cross-validation.
    random_state : int, RandomState or None
        Draws the folds, and seeds the default estimators.

    Attributes
    ----------
    errors_ : ndarray
        (levels, features), the mean absolute errors in the cross-validation.
    models_ : list of Pipeline
        The fitted pipeline of each of `levels_`.
    """

    state = ("image_shape_", "levels_", "errors_", "detector_", "models_")

    def __init__(
        self,
        features: Sequence[Any] | None = None,
        regressor: Any = None,
        degradation: str = "jpeg",
        levels: Sequence[float] | None = None,
        folds: int = 3,
        random_state: Any = None,
    ) -> None:
        self.features = features
        self.regressor = regressor
        self.degradation = degradation
        self.levels = levels
        self.folds = folds
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        subjects: ArrayLike | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """Learn from faces and their ages. `subjects` keeps each person within one fold.

        Parameters
        ----------
        X : array-like of shape (N, H, W)
            Grey faces.
        y : array-like of shape (N,)
            Ages.
        subjects : array-like of shape (N,), optional
            Who each sample shows.
        progress : callable
            Shows the progress of the steps.

        Returns
        -------
        self
        """
        faces, ages = faces_to_fit(X), column_or_1d(y, dtype=float)
        check_consistent_length(faces, ages)
        random = check_random_state(self.random_state)
        seed = random.randint(2**31 - 1)
        choices = self.features or list(quality_features(seed).values())
        regressor = AgeRegressor(random_state=seed) if self.regressor is None else self.regressor
        levels = tuple(self.levels or degradation(self.degradation).levels)
        folds = subject_folds(ages, subjects, self.folds, random, _MOST_VALIDATED)
        sample = np.sort(np.concatenate(folds[0]))
        folds = [(sample.searchsorted(train), sample.searchsorted(test)) for train, test in folds]
        self.detector_ = self._fit_detector(faces[sample], levels, random)

        errors, self.models_ = [], []
        for level in progress(levels, "Fitting qualities"):
            degraded = degrade(faces, self.degradation, level)
            vectors = (clone(each).fit_transform(degraded[sample]) for each in choices)
            errors.append(
                [fold_errors(regressor, each, ages[sample], folds).mean() for each in vectors]
            )
            model = make_pipeline(clone(choices[int(np.argmin(errors[-1]))]), clone(regressor))
            self.models_.append(model.fit(degraded, ages))
        self.errors_, self.levels_, self.image_shape_ = np.array(errors), levels, faces.shape[1:]
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return an age for each face.

        Parameters
        ----------
        X : array-like of shape (N, H, W)
            Grey faces.

        Returns
        -------
        ndarray of shape (N,)
        """
        faces = faces_as_fitted(self, X)
        ages, routes = np.empty(len(faces)), self._routes(faces)
        for route in np.unique(routes):
            ages[routes == route] = self.models_[route].predict(faces[routes == route])
        return ages

    def predict_quality(self, X: ArrayLike) -> NDArray[Any]:
        """Return the level that each face seems to have.

        Parameters
        ----------
        X : array-like of shape (N, H, W)
            Grey faces.

        Returns
        -------
        ndarray of shape (N,)
        """
        routes = self._routes(faces_as_fitted(self, X))
        return np.asarray(self.levels_)[routes]

    def check_state(self) -> None:
        """Refuse a loaded router that could send a face to no model."""
        leaves = self.detector_.values_[self.detector_.columns_ < 0]
        shapes = {model[0].image_shape_ for model in self.models_}
        if (
            shapes != {self.image_shape_}
            or not 0 <= leaves.min() <= leaves.max() <= len(self.models_) - 1
        ):
            raise ValueError("its qualities do not match its models")

    def _routes(self, faces: Pixels) -> NDArray[np.intp]:
        if faces.dtype != np.uint8:
            raise ValueError(f"quality is judged on uint8 faces, not {faces.dtype}")
        return np.rint(self.detector_.predict(quality_cues(faces))).astype(np.intp)

    def _fit_detector(
        self, faces: Pixels, levels: Sequence[float], random: np.random.RandomState
    ) -> MedianForest:
        """Levels have an order, so a regressor finds them. Half of the faces are aligned anew."""
        cues = []
        for level in levels:
            degraded = degrade(faces, self.degradation, level)
            degraded[::2] = [_realigned(face, random) for face in degraded[::2]]
            cues.append(quality_cues(degraded))
        forest = MedianForest(50, random_state=random.randint(2**31 - 1))
        return forest.fit(np.vstack(cues), np.repeat(np.arange(len(levels)), len(faces)))


def _realigned(face: Pixels, random: np.random.RandomState) -> NDArray[Any]:
    """Resample a face as cutting it out of a photo does, after the photo was degraded."""
    height, width = face.shape
    turn, zoom = random.normal(0, 5), random.uniform(0.9, 1.15)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), turn, zoom)
    return cv2.warpAffine(face, matrix, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
