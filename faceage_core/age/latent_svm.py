"""The latent structural SVM of Alnajar 2016, chapter 3, learned by CCCP (Yu and Joachims 2009).

Each round fixes the true labels' best hidden states, which bounds the objective from above by a
convex function, and lowers that bound in the dual. The dual variables carry over between rounds.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceage_core._base import dispatch
from faceage_core._base.progress import Progress
from faceage_core.kernels import JointChoice, joint_inference
from faceage_core.kernels._latent import NEVER, to_whole_vectors

_HELD_CHOICES = 24  # that a sample's dual weight is spread over
_SETTLED = 1e-4  # a round that gains less than this share is the last
_ATTEMPTS = 4  # at lowering the objective, in one round


@dataclass(frozen=True, eq=False)
class Potentials:
    """The four kinds of weight.

    Attributes
    ----------
    basis, ages : (K, ages) and (K, regions * length); age a's weights are `basis[:, a] @ ages`
    labels : (labels, regions * length)
    states : (regions, states, length)
    table : (joint states, labels, ages)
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
    features: NDArray[np.float32]  # (N, regions, length), the length a whole number of vectors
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
    dual, values = _Dual(problem, states), list[float]()
    for _ in progress(range(rounds), "Fitting the SVM"):
        for _ in range(_ATTEMPTS):
            weights = dual.solve(epochs, random)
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


class _Dual:
    """Each sample spreads the weight C over some choices; at first all of it lies on the truth."""

    def __init__(self, problem: Problem, states: NDArray[np.intp]) -> None:
        self.problem, self.states = problem, states
        count, regions, length = problem.features.shape
        basis, labels = to_whole_vectors(problem.basis), problem.label_losses.shape[1]
        self.likeness = basis.T @ basis
        self.age_losses = to_whole_vectors(problem.age_losses, NEVER)
        self.weights = Potentials(
            basis,
            np.zeros((len(basis), regions * length), np.float32),
            np.zeros((labels, regions * length), np.float32),
            np.zeros((regions, problem.n_states, length), np.float32),
            np.zeros((problem.n_states**regions, labels, basis.shape[1]), np.float32),
        )
        self.choices = np.zeros((count, _HELD_CHOICES, 3), np.int32)
        self.choices[:, 0] = np.column_stack([states, problem.labels, problem.ages])
        self.shares = np.zeros((count, _HELD_CHOICES), np.float32)
        self.shares[:, 0] = problem.C

    def solve(self, epochs: int, random: np.random.RandomState) -> Potentials:
        """Return the epochs' mean weights, which lie far nearer the best than the last ones."""
        problem, own = self.problem, self.weights
        parts = (own.ages, own.labels, own.states, own.table)
        fixed = (
            self.age_losses,
            problem.label_losses,
            own.basis,
            self.likeness,
            problem.table_gain,
        )
        means = [np.zeros_like(part) for part in parts]
        for epoch in range(epochs):
            order = random.permutation(len(self.shares)).astype(np.int64)
            dispatch.latent.improve(
                problem.features, *fixed, *parts, self.choices, self.shares, order
            )
            for mean, part in zip(means, parts, strict=True):
                mean += (part - mean) * np.float32(2 / (epoch + 2))
        weights = Potentials(problem.basis, *means)
        return replace(weights, table=weights.table[..., : problem.basis.shape[1]].copy())

    def move_truths(self, states: NDArray[np.intp]) -> None:
        """Give samples new true states, with the dual weight that lay on their old ones."""
        problem, rows = self.problem, np.flatnonzero(states != self.states)
        held, labels, ages = self.choices[rows], problem.labels[rows], problem.ages[rows]
        on_truth = (held == np.column_stack([self.states[rows], labels, ages])[:, None]).all(axis=2)
        self.choices[rows, :, 0] = np.where(on_truth, states[rows, None], held[..., 0])
        on_rivals = np.where(on_truth, 0, self.shares[rows]).sum(axis=1, keepdims=True)
        for sign, joint in [(1, states[rows]), (-1, self.states[rows])]:
            amounts = sign * on_rivals
            likeness = problem.table_gain * amounts * self.likeness[ages]
            np.add.at(self.weights.table, (joint, labels), likeness)
            for region, digits in enumerate(_digits(problem, joint).T):
                shifts = amounts * problem.features[rows, region]
                np.add.at(self.weights.states[region], digits, shifts)
        self.states = states
