"""Regressors for the short descriptors of the region nets (thesis, sections 5.2.2 and 5.3.2)."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from faceage_core.features.piecewise import age_thresholds, decode_ages, encode_ages
from faceage_core.learners.forest import MedianForest
from faceage_core.storage.saveable import Saveable

_LEAST_STEPS, _LEAST_EPOCHS, _BATCH = 2000, 30, 64


class CombinationLayer(Saveable, RegressorMixin, BaseEstimator):
    """A hidden layer that turns the regions' codes into one piecewise code of the age.

    Parameters
    ----------
    width : int
        Of the hidden layer.
    alpha : float
        Strength of the weights' decay.
    random_state : int, RandomState or None
        Starts the weights, and orders the samples.
    """

    state = ("n_features_in_", "thresholds_", "weights_", "offsets_")

    def __init__(self, width: int = 128, alpha: float = 0.1, random_state: Any = None) -> None:
        self.width = width
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (N, features) and N ages.

        Parameters
        ----------
        X : array-like of shape (N, features)
        y : array-like of shape (N,)
            Ages.

        Returns
        -------
        self
        """
        features, ages = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        self.thresholds_ = age_thresholds(11, ages)
        mean, spread = features.mean(axis=0), 4 * features.std(axis=0) + 1e-9
        batch = min(_BATCH, len(ages))
        epochs = max(_LEAST_EPOCHS, _LEAST_STEPS * batch // len(ages))
        net = MLPRegressor(
            hidden_layer_sizes=(self.width,),
            alpha=self.alpha,
            batch_size=batch,
            learning_rate_init=3e-4,
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=self.random_state,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # by design
            net.fit((features - mean) / spread, encode_ages(ages, self.thresholds_))
        first = net.coefs_[0] / spread[:, None]
        self.weights_ = [first, net.coefs_[1]]
        self.offsets_ = [net.intercepts_[0] - mean @ first, net.intercepts_[1]]
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return an age for each row.

        Parameters
        ----------
        X : array-like of shape (N, features)

        Returns
        -------
        ndarray of shape (N,)
        """
        check_is_fitted(self, "weights_")
        hidden = validate_data(self, X, reset=False) @ self.weights_[0] + self.offsets_[0]
        return decode_ages(hidden.clip(0) @ self.weights_[1] + self.offsets_[1], self.thresholds_)


class AgeForest(MedianForest):
    """A random forest whose estimate of the age is the median of its trees.

    Parameters
    ----------
    n_trees : int
        The thesis has 1,000.
    min_samples_leaf : int
        As in `RandomForestRegressor`.
    random_state : int, RandomState or None
        Draws the samples and features.
    n_jobs : int or None
        Threads of `fit`; None and -1 use all.
    """
