"""The latent structural SVM of Alnajar 2016, chapter 3, learned by CCCP (Yu and Joachims 2009).

Each round fixes the true labels' best hidden states, which bounds the objective from above by a
convex function, and lowers that bound in the dual. The dual variables carry over between rounds.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceage_core._base.progress import Progress
from faceage_core.kernels import JointChoice, JointDual, JointWeights, joint_inference

_SETTLED = 1e-4  # a round that gains less than this share is the last
_ATTEMPTS = 4  # at lowering the objective, in one round


@dataclass(frozen=True, eq=False)
class Potentials:
    """The four kinds of weight.

    Attributes
    ----------
    basis, ages : ndarray
        (K, ages) and (K, regions * length); age a's weights are `basis[:, a] @ ages`.
    labels : ndarray
        (labels, regions * length).
    states : ndarray
        (regions, states, length).
    table : ndarray
        (joint states, labels, ages).
    """

    basis: NDArray[np.float32]
    ages: NDArray[np.float32]
    labels: NDArray[np.float32]
    states: NDArray[np.float32]
    table: NDArray[np.float32]

    def scores(self, features: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """From (N, regions, length) to the scores of each age, label, and region's state."""
        whole = features.reshape(len(features), -1)
        states = (features.swapaxes(0, 1) @ self.states.swapaxes(1, 2)).swapaxes(0, 1)
        return whole @ self.ages.T @ self.basis, whole @ self.labels.T, states

    def best(self, features: NDArray[Any]) -> JointChoice:
        return joint_inference(*self.scores(features), self.table)


class Problem(NamedTuple):
    features: NDArray[np.float32]  # (N, regions, length)
    ages: NDArray[np.intp]  # the true ones, as indices
    labels: NDArray[np.intp]
    age_losses: NDArray[np.float32]  # (N, ages)
    label_losses: NDArray[np.float32]  # (N, labels)
    basis: NDArray[np.float32]
    n_states: int
    table_gain: float  # 1, or 0 to leave the table empty
    C: float


def objective(problem: Problem, weights: Potentials) -> tuple[float, NDArray[np.intp]]:
    """Return equation 3.9, and the best joint state for each sample's true labels."""
    ages, labels, states = weights.scores(problem.features)
    rivals = joint_inference(
        ages + problem.age_losses, labels + problem.label_losses, states, weights.table
    )
    rows = np.arange(len(ages))
    joint = weights.table[:, problem.labels, problem.ages].T
    for region, digits in enumerate(_digits(problem, np.arange(len(weights.table))).T):
        joint = joint + states[:, region, digits]
    truths = ages[rows, problem.ages] + labels[rows, problem.labels] + joint.max(axis=1)
    # Like the ages' weights, the table's rows are made of the basis.
    table = weights.table @ np.linalg.pinv(problem.basis.astype(float))
    size = sum(
        np.square(each, dtype=float).sum()
        for each in (weights.ages, weights.labels, weights.states)
    )
    size += np.square(table).sum()
    slack = np.sum(rivals.scores - truths, dtype=float)
    return float(size / 2 + problem.C * slack), joint.argmax(axis=1)


def learn(
    problem: Problem,
    states: NDArray[np.intp],
    rounds: int,
    epochs: int,
    random: np.random.RandomState,
    progress: Progress,
) -> tuple[Potentials, list[float]]:
    """Start from these joint states. Return the weights, and the objective after each round."""
    dual, values = _dual(problem, states), list[float]()
    for _ in progress(range(rounds), "Fitting the SVM"):
        for _ in range(_ATTEMPTS):
            weights = _solve(problem, dual, epochs, random)
            value, states = objective(problem, weights)
            if not values or value < values[-1]:
                break
        else:
            break  # the bound is as low as this solver can get it
        best = weights
        values.append(value)
        if len(values) > 1 and value > (1 - _SETTLED) * values[-2]:
            break
        dual.move_truths(states)
    return best, values


def _digits(problem: Problem, joint_states: NDArray[Any]) -> NDArray[np.intp]:
    shape = (problem.n_states,) * problem.features.shape[1]
    return np.column_stack(np.unravel_index(joint_states, shape))


def _dual(problem: Problem, states: NDArray[np.intp]) -> JointDual:
    return JointDual(states=states, **problem._asdict())


def _solve(
    problem: Problem, dual: JointDual, epochs: int, random: np.random.RandomState
) -> Potentials:
    """Return the epochs' mean weights, which lie far nearer the best than the last ones."""
    means = JointWeights(*map(np.zeros_like, dual.weights()))
    for epoch in range(epochs):
        dual.improve(random.permutation(len(problem.features)))
        for mean, part in zip(means, dual.weights(), strict=True):
            mean += (part - mean) * np.float32(2 / (epoch + 2))
    return Potentials(problem.basis, **means._asdict())
