"""A linear classifier that a model file can hold."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted, validate_data

from faceage_core.storage.saveable import Saveable


class LinearClassifier(Saveable, ClassifierMixin, BaseEstimator):
    """A linear SVM for each class against the rest.

    Parameters
    ----------
    C : float
        The cost of an error, after the features are centred and scaled to a mean length of one.
    random_state : int, RandomState or None
        Orders the solver's steps.
    """

    state = ("n_features_in_", "classes_", "coef_", "intercept_")

    def __init__(self, C: float = 0.3, random_state: Any = None) -> None:
        self.C = C
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (N, features) and N labels.

        Parameters
        ----------
        X : array-like of shape (N, features)
        y : array-like of shape (N,)
            Classes.

        Returns
        -------
        self
        """
        features, labels = validate_data(self, X, y, dtype=np.float64, copy=True)
        mean = features.mean(axis=0)
        features -= mean
        length = np.linalg.norm(features) / np.sqrt(len(features)) or 1
        features /= length
        dual = features.shape[1] > 100  # far faster on descriptors, but slow to converge on few
        svm = LinearSVC(C=self.C, dual=dual, random_state=self.random_state).fit(features, labels)
        self.classes_ = svm.classes_
        self.coef_ = svm.coef_ / length
        self.intercept_ = svm.intercept_ - self.coef_ @ mean
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return a score for each class, or with two classes one score for the second.

        Parameters
        ----------
        X : array-like of shape (N, features)

        Returns
        -------
        ndarray of shape (N, classes) or (N,)
        """
        check_is_fitted(self, "coef_")
        scores: NDArray[np.float64] = (
            validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        )
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def check_state(self) -> None:
        if len(self.classes_) != max(len(self.coef_), 2) or self.classes_.ndim != 1:
            raise ValueError("its classes do not match its weights")

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the best class for each row.

        Parameters
        ----------
        X : array-like of shape (N, features)

        Returns
        -------
        ndarray of shape (N,)
        """
        scores = self.decision_function(X)
        best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[best])
