"""SVMs that choose a range of the target, and one in each that gives its value (thesis, 4.3.5)."""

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
_TUBE = 0.05  # errors below this many deviations of the target cost nothing
# Past this many samples the solver computes the kernel as it goes, which is slower.
_LARGEST_TABLE = 13_000


@dataclass(frozen=True, eq=False)
class GroupedSVM:
    """All the machines, over one set of support vectors.

    Attributes
    ----------
    ranges : ndarray
        (groups, 2), each group's least and greatest target.
    weights, offsets : ndarray
        (vectors, 2, groups) and (2, groups), of the classifiers and the regressors.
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
    targets: NDArray[np.float64],
    starts: NDArray[Any],
    kernel: str,
    C: float,
    overlap: float,
    workers: int | None,
) -> GroupedSVM:
    """`starts` are the least targets of the groups. Those with no sample are left out."""
    _, group = np.unique(np.digitize(targets, starts[1:]), return_inverse=True)
    members = [group == index for index in range(group.max() + 1)]
    ranges = np.array([(targets[own].min(), targets[own].max()) for own in members])
    weights, offsets = (
        np.zeros((len(targets), 2, len(ranges)), np.float32),
        np.zeros((2, len(ranges))),
    )
    name, settings = KERNELS[kernel]
    table = _table(kernel, points.astype(float)) if len(targets) <= _LARGEST_TABLE else None
    settings = {"kernel": name, **settings} if table is None else {"kernel": "precomputed"}  # type: ignore[dict-item]
    spread = targets.std() or 1

    def fit_range(start: int, stop: int) -> None:
        for level, index in (divmod(job, len(ranges)) for job in range(start, stop)):
            if level == 0 and len(ranges) == 1:
                continue
            if level == 0:
                machine, rows, wanted = (
                    SVC(C=C, **settings),
                    np.arange(len(targets)),
                    members[index],
                )
            else:
                least, greatest = ranges[index]
                rows = np.flatnonzero(
                    (targets >= least - overlap) & (targets <= greatest + overlap)
                )
                machine, wanted = (
                    SVR(C=C * spread, epsilon=_TUBE * spread, **settings),
                    targets[rows],
                )
            if table is None:
                machine.fit(points[rows], wanted)
            else:
                machine.fit(
                    table if len(rows) == len(targets) else table[np.ix_(rows, rows)], wanted
                )
            weights[rows[machine.support_], level, index] = machine.dual_coef_[0]
            offsets[level, index] = machine.intercept_[0]

    run(fit_range, (), 2 * len(ranges), 100 * len(ranges) * len(targets) ** 2, workers)
    used = weights.any(axis=(1, 2))
    return GroupedSVM(kernel, ranges, points[used], weights[used], offsets)


def _table(kernel: str, points: NDArray[Any], others: NDArray[Any] | None = None) -> NDArray[Any]:
    name, settings = KERNELS[kernel]
    return np.asarray(pairwise_kernels(points, others, name, **settings))
