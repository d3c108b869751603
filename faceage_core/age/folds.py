"""Folds in which no person is on both sides."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_consistent_length

from faceage_core._base.checks import whole_number
from faceage_core.cluster import spread

Rows = NDArray[np.intp]


def subject_folds(
    ages: ArrayLike,
    subjects: ArrayLike | None,
    folds: int,
    random: np.random.RandomState,
    most: int | None = None,
) -> list[tuple[Rows, Rows]]:
    """Return each fold's rows to train on and to test on, with like spreads of age.

    Without `subjects`, each row is a person. `most` limits the rows to a random sample.
    """
    years = np.asarray(ages, float)
    check_consistent_length(years, subjects)
    folds = whole_number("folds", folds, 2, 2**20)
    rows = np.sort(random.permutation(len(years))[:most])
    _, person = np.unique(
        rows if subjects is None else np.take(subjects, rows), return_inverse=True
    )
    counts = np.bincount(person)
    if len(counts) < folds or len(rows) < 2 * folds:
        raise ValueError(
            f"{folds} folds need {folds} people and {2 * folds} samples or more, but there are"
            f" {len(counts)} people and {len(rows)} sample(s)"
        )
    by_age = np.lexsort([random.random(len(counts)), np.bincount(person, years[rows]) / counts])
    fold = (np.argsort(by_age) % folds)[person]
    return [(rows[fold != index], rows[fold == index]) for index in range(folds)]


def fold_errors(
    regressor: Any, X: NDArray[Any], ages: NDArray[Any], folds: Sequence[tuple[Rows, Rows]]
) -> NDArray[np.float64]:
    """Return the mean absolute error in each fold."""
    return np.array(list(spread(_fold_error, (regressor, X, ages), folds)))


def _fold_error(task: tuple[Any, NDArray[Any], NDArray[Any]], fold: tuple[Rows, Rows]) -> float:
    (regressor, X, ages), (train, test) = task, fold
    return float(
        abs(clone(regressor).fit(X[train], ages[train]).predict(X[test]) - ages[test]).mean()
    )
