"""Age groups, and the thesis's classifier for them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils import check_X_y
from sklearn.utils.validation import check_is_fitted, validate_data

LIFE_STAGES = (0, 3, 8, 13, 20, 37, 66)  # the first age of each group in the thesis, section 2.5.1


def group_names(starts: Sequence[int] = LIFE_STAGES) -> list[str]:
    return [f"{first}-{after - 1}" for first, after in pairwise(starts)] + [f"{starts[-1]}+"]


def check_starts(starts: Any) -> NDArray[np.float64]:
    firsts = np.asarray(starts, float)
    if len(firsts) == 0 or not (np.diff(firsts) > 0).all():
        raise ValueError(f"the groups' first ages must rise, but are {starts}")
    return firsts


def adaptive_starts(X: ArrayLike, y: ArrayLike, q: int = 3) -> NDArray[np.float64]:
    """Return each group's first age, with borders where faces are least like their neighbours.

    An age's likeness is the mean cosine similarity of its (N, features) to those of the `q` whole
    ages on each side (equation 4.13). Ages with no sample are passed over.
    """
    features, years = check_X_y(X, y, y_numeric=True)
    ages, which, counts = np.unique(np.floor(years), return_inverse=True, return_counts=True)
    if len(ages) < 3:
        return np.asarray(ages[:1])
    means = np.zeros((len(ages), features.shape[1]))
    np.add.at(means, which, normalize(features) / counts[which, None])
    similarity, places = means @ means.T, np.arange(len(ages))
    near = (abs(places[:, None] - places) <= q) & (places[:, None] != places)
    likeness = (similarity * near).sum(axis=1) / near.sum(axis=1)
    likeness = np.convolve(np.pad(likeness, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    borders = [at for at in places[1:-1] if (likeness[near[at]] > likeness[at]).all()]
    # A border joins the neighbour that it is more like.
    firsts = [at + (similarity[at, at - 1] > similarity[at, at + 1]) for at in borders]
    return np.asarray(ages[np.unique([0, *firsts])])


def age_groups(ages: ArrayLike, starts: Sequence[int] = LIFE_STAGES) -> NDArray[np.str_]:
    """Name the group of each age, such as "20-36" or "66+", given each group's first age."""
    years = np.asarray(ages, float)
    check_starts(starts)
    if not (years >= starts[0]).all():
        raise ValueError(
            f"every age must be a number from {starts[0]} up, but one is {years.min()}"
        )
    names: NDArray[np.str_] = np.take(group_names(starts), np.digitize(years, starts) - 1)
    return names


class AgeGroupClassifier(ClassifierMixin, BaseEstimator):
    """A linear SVM for each group against the rest. `age_groups` makes its labels from ages.

    Parameters
    ----------
    C : the cost of an error, after the features are centred and scaled to a mean length of one
    random_state : orders the solver's steps
    """

    def __init__(self, C: float = 0.3, random_state: Any = None) -> None:
        self.C = C
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (N, features) and N group labels."""
        features, groups = validate_data(self, X, y, dtype=np.float64, copy=True)
        mean = features.mean(axis=0)
        features -= mean
        length = np.linalg.norm(features) / np.sqrt(len(features)) or 1
        features /= length
        dual = features.shape[1] > 100  # far faster on descriptors, but slow to converge on few
        svm = LinearSVC(C=self.C, dual=dual, random_state=self.random_state).fit(features, groups)
        self.classes_ = svm.classes_
        self.coef_ = svm.coef_ / length
        self.intercept_ = svm.intercept_ - self.coef_ @ mean
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return a score for each group, or with two groups one score for the second."""
        check_is_fitted(self, "coef_")
        scores: NDArray[np.float64] = (
            validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        )
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def check_state(self) -> None:
        if len(self.classes_) != max(len(self.coef_), 2) or self.classes_.ndim != 1:
            raise ValueError("its classes do not match its weights")

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the best group for each row."""
        scores = self.decision_function(X)
        best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[best])
