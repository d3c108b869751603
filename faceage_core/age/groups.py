"""Age groups, and the thesis's classifier for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.preprocessing import normalize
from sklearn.utils import check_X_y

from faceage_core.age.bands import group_names
from faceage_core.learners.linear import LinearClassifier

LIFE_STAGES = (0, 3, 8, 13, 20, 37, 66)  # the first age of each group in the thesis, section 2.5.1


def check_starts(starts: Any) -> NDArray[np.float64]:
    firsts = np.asarray(starts, float)
    if len(firsts) == 0 or not (np.diff(firsts) > 0).all():
        raise ValueError(f"the groups' first ages must rise, but are {starts}")
    return firsts


def adaptive_starts(X: ArrayLike, y: ArrayLike, q: int = 3) -> NDArray[np.float64]:
    """Find age groups, with borders where faces are least like those of the ages around.

    An age's likeness is the mean cosine similarity of its features to those of its neighbours
    (equation 4.13). Ages with no sample are passed over.

    Parameters
    ----------
    X : array-like of shape (N, features)
    y : array-like of shape (N,)
        Ages.
    q : int
        The whole ages on each side that an age is compared with.

    Returns
    -------
    ndarray
        Each group's first age.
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
    """Name the group of each age.

    Parameters
    ----------
    ages : array-like
    starts : sequence of int
        Each group's first age.

    Returns
    -------
    ndarray of str

    Examples
    --------
    >>> age_groups([1, 25, 70]).tolist()
    ['0-2', '20-36', '66+']
    """
    years = np.asarray(ages, float)
    check_starts(starts)
    if not (years >= starts[0]).all():
        raise ValueError(
            f"every age must be a number from {starts[0]} up, but one is {years.min()}"
        )
    names: NDArray[np.str_] = np.take(group_names(starts), np.digitize(years, starts) - 1)
    return names


class AgeGroupClassifier(LinearClassifier):
    """A linear SVM for each age group against the rest. `age_groups` makes its labels from ages.

    Parameters
    ----------
    C : float
        The cost of an error, after the features are centred and scaled to a mean length of one.
    random_state : int, RandomState or None
        Orders the solver's steps.

    Examples
    --------
    >>> ages = np.array([2, 5, 30, 35])
    >>> model = AgeGroupClassifier(C=10).fit(ages[:, None], age_groups(ages, starts=(0, 18)))
    >>> model.predict([[4], [33]]).tolist()
    ['0-17', '18+']
    """
