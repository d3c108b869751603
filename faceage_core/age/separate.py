"""A model for each gender, or each value of another label (thesis, sections 4.5.4 and 4.5.5)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from faceage_core.learners.classes import check_labels
from faceage_core.learners.linear import LinearClassifier
from faceage_core.learners.roles import AgeAndLabel
from faceage_core.storage.saveable import Saveable


class SeparateModels(AgeAndLabel, Saveable, RegressorMixin, BaseEstimator):
    """Fit a copy of a regressor for each label. A linear SVM guesses labels that are not given.

    Parameters
    ----------
    estimator : regressor
        An age regressor of feature vectors.
    label_name : str
        What the labels are; `analyze` reports them under this name.
    random_state : int, RandomState or None
        Orders the linear SVM's steps.

    Attributes
    ----------
    classifier_ : LinearClassifier
        Gives the labels; its `classes_` are in the order of `estimators_`.
    """

    state = ("n_features_in_", "estimators_", "scales_", "classifier_")

    def __init__(
        self, estimator: Any, label_name: str = "gender", random_state: Any = None
    ) -> None:
        self.estimator = estimator
        self.label_name = label_name
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        labels: ArrayLike | None = None,
        subjects: ArrayLike | None = None,
    ) -> Self:
        """Learn from (N, features), N ages and N labels. `subjects` go to copies that take them.

        Parameters
        ----------
        X : array-like of shape (N, features)
        y : array-like of shape (N,)
            Ages.
        labels : array-like of shape (N,)
        subjects : array-like of shape (N,), optional
            Who each sample shows.

        Returns
        -------
        self
        """
        features, ages = validate_data(self, X, y, y_numeric=True)
        names, which = check_labels(labels, len(ages), self.label_name)
        takes_subjects = subjects is not None and has_fit_parameter(self.estimator, "subjects")
        self.estimators_ = []
        for index, name in enumerate(names):
            own = which == index
            more = {"subjects": np.asarray(subjects)[own]} if takes_subjects else {}
            try:
                self.estimators_.append(clone(self.estimator).fit(features[own], ages[own], **more))
            except ValueError as error:
                raise ValueError(f"where {self.label_name} is {name}: {error}") from error
        self.scales_ = StandardScaler().fit(features).scale_.astype(np.float32)
        self.classifier_ = LinearClassifier(C=3, random_state=self.random_state)
        self.classifier_.fit(features / self.scales_, names[which])
        return self

    def predict(self, X: ArrayLike, labels: ArrayLike | None = None) -> NDArray[np.float64]:
        """Return an age for each row, from the model of its given or guessed label.

        Parameters
        ----------
        X : array-like of shape (N, features)
        labels : array-like of shape (N,), optional

        Returns
        -------
        ndarray of shape (N,)
        """
        return self.predict_both(X, labels)[0]

    def predict_both(
        self, X: ArrayLike, labels: ArrayLike | None = None
    ) -> tuple[NDArray[np.float64], NDArray[Any]]:
        """Return the ages and the labels.

        Parameters
        ----------
        X : array-like of shape (N, features)
        labels : array-like of shape (N,), optional

        Returns
        -------
        ages, labels : ndarray of shape (N,)
        """
        check_is_fitted(self, "classifier_")
        features, known = validate_data(self, X, reset=False), self.classifier_.classes_
        names = (
            self.classifier_.predict(features / self.scales_)
            if labels is None
            else np.asarray(labels)
        )
        if names.shape != (len(features),) or not np.isin(names, known).all():
            raise ValueError(f"there must be one label for each row, among {known.tolist()}")
        ages = np.empty(len(features))
        for name, estimator in zip(known, self.estimators_, strict=True):
            if (own := names == name).any():
                ages[own] = estimator.predict(features[own])
        return ages, names
