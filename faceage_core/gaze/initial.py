"""Initial gaze points from eye features, by way of one template subject (Alnajar 2016, 7.2.1)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import check_is_fitted, validate_data

from faceage_core.gaze.trials import Array

_RIDGE = 1e-3  # of the neighbours' squared distances; more neighbours than dimensions leave it open


class EyeTemplates(RegressorMixin, BaseEstimator):
    """Rebuilds features from nearby templates, and mixes their gaze points by the same weights.

    The neighbours are the template with the closest features and those around it on the screen.
    Features that were seen at one gaze point are averaged into one template.

    Parameters
    ----------
    neighbours : int
    """

    def __init__(self, neighbours: int = 9) -> None:
        self.neighbours = neighbours

    def fit(self, features: ArrayLike, gaze: ArrayLike) -> Self:
        """Learn from the template subject.

        Parameters
        ----------
        features : array-like, shape (n, features)
        gaze : array-like, shape (n, 2)
            Where they looked; not all on one line.

        Returns
        -------
        self
        """
        values, points = _training_data(self, features, gaze)
        self.points_, owners = np.unique(points, axis=0, return_inverse=True)
        self.features_ = np.array(
            [values[owners.ravel() == k].mean(axis=0) for k in range(len(self.points_))]
        )
        even = self.points_ / self.points_.std(axis=0)  # a grid's steps differ between its axes
        ranks = range(1, min(self.neighbours, len(even)) + 1)
        _, self.around_ = KDTree(even).query(even, ranks)
        return self

    def predict(self, features: ArrayLike) -> Array:
        """Estimate anyone's gaze, up to scale and shift.

        Parameters
        ----------
        features : array-like, shape (n, features)

        Returns
        -------
        ndarray, shape (n, 2)
        """
        check_is_fitted(self)
        values = validate_data(self, features, reset=False)
        _, closest = KDTree(self.features_).query(values)
        around = self.around_[closest]
        # The weights that add up to one and rebuild the features best, as in LLE.
        offsets = self.features_[around] - values[:, None]
        grams = offsets @ offsets.mT
        ridge = _RIDGE * np.trace(grams, axis1=1, axis2=2)[:, None, None] + 1e-30
        weights = np.linalg.solve(grams + ridge * np.eye(around.shape[1]), np.ones(around.shape[1]))
        weights /= weights.sum(axis=1, keepdims=True)
        return np.asarray(np.einsum("nk,nkd->nd", weights, self.points_[around]))


class EyeManifold(RegressorMixin, BaseEstimator):
    """Projects features on their first two principal axes, turned to match the screen's."""

    def fit(self, features: ArrayLike, gaze: ArrayLike) -> Self:
        """Learn from the template subject.

        Parameters
        ----------
        features : array-like, shape (n, features)
        gaze : array-like, shape (n, 2)
            Where they looked; not all on one line.

        Returns
        -------
        self
        """
        values, points = _training_data(self, features, gaze)
        self.pca_ = PCA(2, svd_solver="full").fit(values)
        self.orientation_ = LinearRegression().fit(self.pca_.transform(values), points)
        return self

    def predict(self, features: ArrayLike) -> Array:
        """Estimate anyone's gaze, up to scale and shift.

        Parameters
        ----------
        features : array-like, shape (n, features)

        Returns
        -------
        ndarray, shape (n, 2)
        """
        check_is_fitted(self)
        values = validate_data(self, features, reset=False)
        return np.asarray(self.orientation_.predict(self.pca_.transform(values)))


def _training_data(
    estimator: BaseEstimator, features: ArrayLike, gaze: ArrayLike
) -> tuple[Array, Array]:
    values, points = validate_data(estimator, features, gaze, multi_output=True, y_numeric=True)
    if points.shape[1:] != (2,) or np.linalg.matrix_rank(points - points.mean(axis=0)) < 2:
        raise ValueError(
            "the template subject's gaze must be (n, 2) points that are not on one line"
        )
    return values, points
