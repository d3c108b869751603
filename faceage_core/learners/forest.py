"""A random forest that a model file can hold."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from faceage_core._base.threads import default_workers, workers_for
from faceage_core.storage.saveable import Saveable


class MedianForest(Saveable, RegressorMixin, BaseEstimator):
    """scikit-learn's random forest, kept as arrays that a model file can hold.

    The estimate is the median of the trees.

    Parameters
    ----------
    n_trees : int
        Of the forest.
    min_samples_leaf : int
        As in `RandomForestRegressor`.
    random_state : int, RandomState or None
        Draws the samples and features.
    n_jobs : int or None
        Threads of `fit`; None and -1 use all.
    """

    state = ("n_features_in_", "roots_", "columns_", "children_", "values_")

    def __init__(
        self,
        n_trees: int = 300,
        min_samples_leaf: int = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_trees = n_trees
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (N, features) and N targets.

        Parameters
        ----------
        X : array-like of shape (N, features)
        y : array-like of shape (N,)

        Returns
        -------
        self
        """
        forest = RandomForestRegressor(
            self.n_trees,
            min_samples_leaf=self.min_samples_leaf,
            max_features="sqrt",
            random_state=self.random_state,
            n_jobs=workers_for(self.n_jobs) or default_workers(),
        )
        trees = [each.tree_ for each in forest.fit(*validate_data(self, X, y, y_numeric=True))]
        sizes = [tree.node_count for tree in trees]
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        self.columns_ = np.concatenate([tree.feature for tree in trees], dtype=np.int32).clip(-1)
        self.children_ = (children + np.repeat(self.roots_, sizes)[:, None]).astype(np.int32)
        # A leaf's column is -1, and its value is an estimate; another node's is its threshold.
        self.values_ = np.concatenate(
            [np.where(tree.feature < 0, tree.value[:, 0, 0], tree.threshold) for tree in trees]
        )
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return an estimate for each row.

        Parameters
        ----------
        X : array-like of shape (N, features)

        Returns
        -------
        ndarray of shape (N,)
        """
        check_is_fitted(self, "values_")
        features = validate_data(self, X, dtype=np.float32, reset=False)
        return np.concatenate(
            [self._median(features[rows]) for rows in gen_batches(len(features), 256)]
        )

    def check_state(self) -> None:
        """Refuse a loaded forest in which some sample would never reach a leaf."""
        (branches,) = np.nonzero(self.columns_ >= 0)
        children, count = self.children_[branches].T, len(self.columns_)
        if not (
            ((branches < children) & (children < count)).all()
            and self.columns_.max() < self.n_features_in_
            and self.values_.shape == (count,)
        ):
            raise ValueError("its forest's branches lead nowhere")

    def _median(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        nodes = np.tile(self.roots_, len(features))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.columns_[nodes[moving]] >= 0]):
            at = nodes[moving]
            right = features[moving // len(self.roots_), self.columns_[at]] > self.values_[at]
            nodes[moving] = self.children_[at, right.astype(np.intp)]
        return np.asarray(np.median(self.values_[nodes].reshape(len(features), -1), axis=1))
