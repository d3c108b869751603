"""Age in two steps, first the group and then the year: section 4.3.5 of Alnajar 2016."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from faceage_core._base.checks import real_number, whole_number
from faceage_core._base.threads import workers_for
from faceage_core.age.folds import subject_folds
from faceage_core.age.groups import adaptive_starts, check_starts
from faceage_core.age.reduction import coarsen, principal_axes
from faceage_core.age.selection import mrmr
from faceage_core.learners.grouped_svm import KERNELS, GroupedSVM, fit_grouped_svm
from faceage_core.storage.saveable import Saveable

_BATCH = 2048
_MOST_VALIDATED = 2400  # samples
_FARTHEST = 5  # deviations; a ratio of two tiny numbers must not swamp the other features


@dataclass(frozen=True)
class Candidate:
    kernel: str
    q: int | None
    C: float
    n_selected: int | None


class TwoLevelRegressor(Saveable, RegressorMixin, BaseEstimator):
    """One-vs-all SVMs choose an age group, and that group's SVM regressor gives the age.

    `kernel`, `q`, `C` and `n_selected` each take one value or several. Several are compared by
    cross-validation within the training samples, on at most 2,400 of them.

    Parameters
    ----------
    groups : str or float or sequence of float
        "adaptive", "none", a width in years, or each group's first age.
    kernel : str or sequence of str
        "linear", "poly2", "poly3" or "rbf".
    q : int or sequence of int
        The ages on each side that adaptive grouping compares an age with.
    C : float or sequence of float
        The cost of an error.
    n_components : float or None
        Principal components to keep; a float is the share of the variance, and None
        standardises every column in place of a PCA.
    n_dynamic : int
        This many leading columns are standardised one by one, and kept out of the PCA.
    n_selected : int or sequence of int or None
        How many features mRMR keeps: of the dynamic ones or, if there are none, of the
        components. None keeps all.
    overlap : float
        A group's regressor also learns from ages this far outside the group.
    folds : int
        Of the cross-validation.
    random_state : int, RandomState or None
        Starts the PCA, and draws the folds.
    n_jobs : int or None
        Threads; None and -1 use as many as help.

    Attributes
    ----------
    chosen_ : Candidate
        The kernel, q, C and n_selected that were used.
    svm_.ranges : ndarray
        Each group's youngest and oldest age.
    columns_ : ndarray
        The selected features, counting the dynamic ones and then the components.
    """

    state = (
        "n_features_in_",
        "mean_",
        "gains_",
        "projection_",
        "chosen_",
        "columns_",
        "scales_",
        "svm_",
    )

    def __init__(
        self,
        groups: str | float | Sequence[float] = "adaptive",
        kernel: str | Sequence[str] = tuple(KERNELS),
        q: int | Sequence[int] = (2, 3, 4),
        C: float | Sequence[float] = (1.0, 4.0),
        *,
        n_components: float | None = 256,
        n_dynamic: int = 0,
        n_selected: int | Sequence[int] | None = None,
        overlap: float = 10,
        folds: int = 3,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.groups = groups
        self.kernel = kernel
        self.q = q
        self.C = C
        self.n_components = n_components
        self.n_dynamic = n_dynamic
        self.n_selected = n_selected
        self.overlap = overlap
        self.folds = folds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, subjects: ArrayLike | None = None) -> Self:
        """Learn from (N, features) and N ages. `subjects` keeps each person within one fold.

        Parameters
        ----------
        X : array-like of shape (N, features)
        y : array-like of shape (N,)
            Ages.
        subjects : array-like of shape (N,), optional
            Who each sample shows.

        Returns
        -------
        self
        """
        features, ages = validate_data(
            self, X, y, dtype=np.float32, y_numeric=True, ensure_min_samples=2
        )
        ages, candidates = ages.astype(float), self._candidates()
        real_number("overlap", self.overlap, 0, 1000)
        random = check_random_state(self.random_state)
        dynamic = whole_number("n_dynamic", self.n_dynamic, 0, features.shape[1])
        dynamic = features.shape[1] if self.n_components is None else dynamic
        self.mean_ = features.mean(axis=0, dtype=float).astype(np.float32)
        deviations = features[:, :dynamic].std(axis=0, dtype=float)
        varies = deviations > 1e-6 * abs(self.mean_[:dynamic])
        self.gains_ = (varies / np.where(varies, deviations, 1)).astype(np.float32)
        self.projection_ = np.empty((0, 0), np.float32)
        if self.n_components is not None and dynamic < features.shape[1]:
            _, self.projection_ = principal_axes(
                features[:, dynamic:], self.n_components, 1, random
            )
        points = self._points(features)

        errors = np.zeros(len(candidates))
        if len(candidates) > 1:
            for train, test in subject_folds(ages, subjects, self.folds, random, _MOST_VALIDATED):
                for index, candidate in enumerate(candidates):
                    columns, scales, svm = self._fit(points[train], ages[train], candidate)
                    estimates = svm.predict(points[np.ix_(test, columns)] * scales)
                    errors[index] += abs(estimates - ages[test]).sum()
        self.chosen_ = candidates[errors.argmin()]
        self.columns_, self.scales_, self.svm_ = self._fit(points, ages, self.chosen_)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return an age for each row, within the range of its group.

        Parameters
        ----------
        X : array-like of shape (N, features)

        Returns
        -------
        ndarray of shape (N,)
        """
        check_is_fitted(self, "svm_")
        features = validate_data(self, X, dtype=[np.float32, np.float64], reset=False)
        batches = (self._points(features[rows]) for rows in gen_batches(len(features), _BATCH))
        return np.concatenate(
            [self.svm_.predict(points[:, self.columns_] * self.scales_) for points in batches]
        )

    def _candidates(self) -> list[Candidate]:
        kernels, qs, costs, counts = (
            list(each) if np.ndim(each) else [each]  # type: ignore[arg-type]
            for each in (self.kernel, self.q, self.C, self.n_selected)
        )
        if not (kernels and qs and costs and counts) or not set(kernels) <= set(KERNELS):
            raise ValueError(
                f"kernel must be among {', '.join(KERNELS)}, and no setting may be an empty list"
            )
        is_adaptive = isinstance(self.groups, str) and self.groups == "adaptive"
        reaches = [whole_number("q", q, 1, 100) for q in qs] if is_adaptive else [None]
        checked = [real_number("C", cost, 1e-6, 1e6) for cost in costs]
        return [Candidate(*each) for each in product(kernels, reaches, checked, counts)]  # type: ignore[arg-type]

    def _points(self, features: NDArray[Any]) -> NDArray[Any]:
        dynamic, appearance = np.split(features - self.mean_, [len(self.gains_)], axis=1)
        standard = (dynamic * self.gains_).clip(-_FARTHEST, _FARTHEST)
        return np.hstack([standard, appearance @ self.projection_])

    def _fit(
        self, points: NDArray[Any], ages: NDArray[np.float64], candidate: Candidate
    ) -> tuple[NDArray[np.intp], NDArray[np.float32], GroupedSVM]:
        """Return the selected columns, their scales, and the machines."""
        pool = len(self.gains_) or points.shape[1]
        blocks = [np.arange(pool), np.arange(pool, points.shape[1])]
        if candidate.n_selected is not None:
            blocks[0] = mrmr(points[:, :pool], ages, candidate.n_selected)
        # Dynamics and appearance count alike, and two points lie 1 apart on average.
        blocks = [block for block in blocks if len(block)]
        sizes = [2 * len(blocks) * points[:, block].var(axis=0).sum() or 1 for block in blocks]
        scales = np.repeat(np.power(sizes, -0.5), list(map(len, blocks))).astype(np.float32)
        columns = np.concatenate(blocks)
        chosen = coarsen(points[:, columns] * scales)
        starts = self._starts(chosen, ages, candidate.q)
        workers = workers_for(self.n_jobs)
        svm = fit_grouped_svm(
            chosen, ages, starts, candidate.kernel, candidate.C, self.overlap, workers
        )
        return columns, scales, svm

    def _starts(self, points: NDArray[Any], ages: NDArray[Any], q: int | None) -> NDArray[Any]:
        if q is not None:
            return adaptive_starts(points, ages, q)
        if isinstance(self.groups, str):
            if self.groups != "none":
                raise ValueError(
                    f"groups must be adaptive, none, a width or first ages, not {self.groups!r}"
                )
            return np.zeros(1)
        if np.ndim(self.groups):
            return check_starts(self.groups)
        width = real_number("the groups' width", self.groups, 1, 1000)
        return np.arange(0, ages.max() + width, width)
