"""Regressors for the short descriptors of the region nets (thesis, sections 5.2.2 and 5.3.2)."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from faceage_core._base.threads import default_workers, workers_for
from faceage_core.features.piecewise import age_thresholds, decode_ages, encode_ages

_LEAST_STEPS, _LEAST_EPOCHS, _BATCH = 2000, 30, 64


class CombinationLayer(RegressorMixin, BaseEstimator):
    """A hidden layer that turns the regions' codes into one piecewise code of the age.

    Parameters
    ----------
    width : of the hidden layer
    alpha : strength of the weights' decay
    random_state : starts the weights, and orders the samples
    """

    def __init__(self, width: int = 128, alpha: float = 0.1, random_state: Any = None) -> None:
        self.width = width
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (N, features) and N ages."""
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
        """Return an age for each row."""
        check_is_fitted(self, "weights_")
        hidden = validate_data(self, X, reset=False) @ self.weights_[0] + self.offsets_[0]
        return decode_ages(hidden.clip(0) @ self.weights_[1] + self.offsets_[1], self.thresholds_)


class AgeForest(RegressorMixin, BaseEstimator):
    """scikit-learn's random forest, kept as arrays that a model file can hold.

    The estimate is the median of the trees.

    Parameters
    ----------
    n_trees : the thesis has 1,000
    min_samples_leaf : as in `RandomForestRegressor`
    random_state : draws the samples and features
    n_jobs : threads of `fit`; None and -1 use all
    """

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
        """Learn from (N, features) and N ages."""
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
        # A leaf's column is -1, and its value is an age; another node's value is its threshold.
        self.values_ = np.concatenate(
            [np.where(tree.feature < 0, tree.value[:, 0, 0], tree.threshold) for tree in trees]
        )
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return an age for each row."""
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
