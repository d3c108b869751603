"""SVMs that choose an age group, and one for each group that gives the age (thesis, 4.3.5)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR

from faceage_core._base.threads import run

KERNELS: dict[str, tuple[str, dict[str, float]]] = {
    "linear": ("linear", {}),
    "poly2": ("poly", {"degree": 2, "gamma": 1.0, "coef0": 1.0}),
    "poly3": ("poly", {"degree": 3, "gamma": 1.0, "coef0": 1.0}),
    "rbf": ("rbf", {"gamma": 1.0}),
}
_TUBE = 0.05  # errors below this many deviations of age cost nothing
_LARGEST_TABLE = (
    13_000  # samples; past it the solver computes the kernel as it goes, which is slower
)


@dataclass(frozen=True, eq=False)
class GroupedSVM:
    """All the machines, over one set of support vectors.

    Attributes
    ----------
    ranges : (groups, 2), each group's youngest and oldest age
    weights, offsets : (vectors, 2, groups) and (2, groups), of the classifiers and the regressors
    """

    kernel: str
    ranges: NDArray[np.float64]
    vectors: NDArray[np.float32]
    weights: NDArray[np.float32]
    offsets: NDArray[np.float64]

    def predict(self, points: NDArray[Any]) -> NDArray[np.float64]:
        scores = np.tile(self.offsets, (len(points), 1, 1))
        if len(self.vectors):
            scores += np.tensordot(_table(self.kernel, points, self.vectors), self.weights, 1)
        group = scores[:, 0].argmax(axis=1)
        return np.asarray(scores[np.arange(len(points)), 1, group].clip(*self.ranges[group].T))


def fit_grouped_svm(
    points: NDArray[np.float32],
    ages: NDArray[np.float64],
    starts: NDArray[Any],
    kernel: str,
    C: float,
    overlap: float,
    workers: int | None,
) -> GroupedSVM:
    """`starts` are the first ages of the groups. Those with no sample are left out."""
    _, group = np.unique(np.digitize(ages, starts[1:]), return_inverse=True)
    members = [group == index for index in range(group.max() + 1)]
    ranges = np.array([(ages[own].min(), ages[own].max()) for own in members])
    weights, offsets = np.zeros((len(ages), 2, len(ranges)), np.float32), np.zeros((2, len(ranges)))
    name, settings = KERNELS[kernel]
    table = _table(kernel, points.astype(float)) if len(ages) <= _LARGEST_TABLE else None
    settings = {"kernel": name, **settings} if table is None else {"kernel": "precomputed"}  # type: ignore[dict-item]
    spread = ages.std() or 1

    def fit_range(start: int, stop: int) -> None:
        for level, index in (divmod(job, len(ranges)) for job in range(start, stop)):
            if level == 0 and len(ranges) == 1:
                continue
            if level == 0:
                machine, rows, targets = SVC(C=C, **settings), np.arange(len(ages)), members[index]
            else:
                youngest, oldest = ranges[index]
                rows = np.flatnonzero((ages >= youngest - overlap) & (ages <= oldest + overlap))
                machine, targets = SVR(C=C * spread, epsilon=_TUBE * spread, **settings), ages[rows]
            if table is None:
                machine.fit(points[rows], targets)
            else:
                machine.fit(table if len(rows) == len(ages) else table[np.ix_(rows, rows)], targets)
            weights[rows[machine.support_], level, index] = machine.dual_coef_[0]
            offsets[level, index] = machine.intercept_[0]

    run(fit_range, (), 2 * len(ranges), 100 * len(ranges) * len(ages) ** 2, workers)
    used = weights.any(axis=(1, 2))
    return GroupedSVM(kernel, ranges, points[used], weights[used], offsets)


def _table(kernel: str, points: NDArray[Any], others: NDArray[Any] | None = None) -> NDArray[Any]:
    name, settings = KERNELS[kernel]
    return np.asarray(pairwise_kernels(points, others, name, **settings))
