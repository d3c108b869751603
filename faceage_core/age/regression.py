"""Age as the median of a predicted distribution."""

from typing import Any, Self

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from faceage_core._base.checks import real_number, whole_number
from faceage_core.age.reduction import coarsen, principal_axes
from faceage_core.storage.saveable import Saveable

_KNOTS = 64
_BATCH = 2048
MOST_CENTRES = 20_000


class AgeRegressor(Saveable, RegressorMixin, BaseEstimator):
    """Kernel ridge regression of "is older than t" for many ages t; the estimate is the median.

    A median minimises the absolute error, and is not dragged towards middle age as a mean is.
    With more samples than `n_centres`, time and memory grow linearly with the samples.

    Parameters
    ----------
    n_components : int
        Principal components to keep, if the features have more.
    n_centres : int
        Training samples that carry a Gaussian kernel; more are slower and more accurate.
    gamma : float
        The kernel is `exp(-gamma * d)`, with the squared distance `d` one on average.
    alpha : float
        Strength of the ridge.
    random_state : int, RandomState or None
        Picks the centres, and starts the PCA.

    Examples
    --------
    >>> ages = np.arange(1, 80)
    >>> model = AgeRegressor(random_state=0).fit(ages[:, None], ages)
    >>> round(model.predict([[40]])[0])
    40
    """

    state = ("n_features_in_", "mean_", "projection_", "centres_", "knots_", "coef_", "intercept_")

    def __init__(
        self,
        n_components: int = 512,
        n_centres: int = 8000,
        gamma: float = 1.0,
        alpha: float = 0.1,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.n_centres = n_centres
        self.gamma = gamma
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
        features, ages = validate_data(
            self, X, y, dtype=np.float32, y_numeric=True, ensure_min_samples=2
        )
        alpha = real_number("alpha", self.alpha, 1e-6, 1e6)
        n_centres = whole_number("n_centres", self.n_centres, 1, MOST_CENTRES)
        random = check_random_state(self.random_state)
        gamma = real_number("gamma", self.gamma, 1e-6, 1e6)
        kept = whole_number("n_components", self.n_components, 1, 2**20)
        self.mean_, self.projection_ = principal_axes(features, kept, gamma / 2, random)
        points = self._project(features)
        self.centres_ = coarsen(points[random.permutation(len(points))[:n_centres]])

        distinct = np.unique(ages).astype(float)
        self.knots_ = np.quantile(distinct, np.linspace(0, 1, min(len(distinct), _KNOTS)))
        steps = np.arange(len(self.knots_))
        # A ramp through one half, in place of a step, lets the median fall between knots.
        older = (0.5 + (np.interp(ages, self.knots_, steps)[:, None] - steps) / 2).clip(0, 1)
        self.intercept_ = older.mean(axis=0)
        self.coef_ = self._solve(points, older - self.intercept_, alpha)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return an age for each row, within the range of the training ages.

        Parameters
        ----------
        X : array-like of shape (N, features)

        Returns
        -------
        ndarray of shape (N,)
        """
        check_is_fitted(self, "coef_")
        features = validate_data(self, X, dtype=[np.float32, np.float64], reset=False)
        ages = np.empty(len(features))
        for rows in gen_batches(len(features), _BATCH):
            older = self._kernel(self._project(features[rows])) @ self.coef_ + self.intercept_
            ages[rows] = [np.interp(-0.5, np.sort(-chances), self.knots_) for chances in older]
        return ages

    def _project(self, features: NDArray[Any]) -> NDArray[Any]:
        points: NDArray[Any] = (features - self.mean_) @ self.projection_
        return points

    def _kernel(self, points: NDArray[Any]) -> NDArray[Any]:
        kernel: NDArray[Any] = 2 * points @ self.centres_.T
        kernel -= np.einsum("ij,ij->i", points, points)[:, None]
        kernel -= np.einsum("ij,ij->i", self.centres_, self.centres_, dtype=points.dtype)
        np.exp(kernel, out=kernel)
        return kernel

    def _solve(self, points: NDArray[Any], targets: NDArray[Any], alpha: float) -> NDArray[Any]:
        """Solve the normal equations, in double precision since they square the conditioning."""
        system = self._kernel(self.centres_.astype(float)).T
        system *= alpha
        moments = np.zeros((len(system), targets.shape[1]))
        for rows in gen_batches(len(points), _BATCH):
            kernel = self._kernel(points[rows].astype(float)).T
            system = scipy.linalg.blas.dsyrk(1.0, kernel, 1.0, system, overwrite_c=True)
            moments += kernel @ targets[rows]
        system[np.diag_indices_from(system)] *= 1 + 1e-8  # centres may coincide
        factor = scipy.linalg.cho_factor(system, overwrite_a=True, check_finite=False)
        return np.ascontiguousarray(
            scipy.linalg.cho_solve(factor, moments, check_finite=False), np.float32
        )
