"""Exact inference in the joint model of age, a second label and hidden states."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, whole_number
from faceage_core._base.threads import run

NEVER = -1e30  # the score of padding
_WIDEST_VECTOR = 16


class JointChoice(NamedTuple):
    """Each sample's best assignment, as indices, and its score."""

    ages: NDArray[np.int32]
    labels: NDArray[np.int32]
    states: NDArray[np.intp]  # (N, regions)
    scores: NDArray[np.float32]


def to_whole_vectors(rows: NDArray[Any], filling: float = 0) -> NDArray[np.float32]:
    """Return a float32 copy whose last axis suits the vectors of every CPU level."""
    length = rows.shape[-1]
    padded = np.full((*rows.shape[:-1], length + -length % _WIDEST_VECTOR), filling, np.float32)
    padded[..., :length] = rows
    return padded


def check_table_size(regions: int, states: int, labels: int) -> None:
    whole_number("the number of regions", regions, 1, 32)
    # The kernel counts the table's rows in floats.
    whole_number("the number of joint states times labels", states**regions * labels, 1, 2**24)


def joint_inference(
    age_scores: ArrayLike,
    label_scores: ArrayLike,
    state_scores: ArrayLike,
    table: ArrayLike,
    *,
    workers: int | None = None,
) -> JointChoice:
    """Find the age, label and hidden states with the highest sum (Alnajar 2016, equation 3.8).

    Parameters
    ----------
    age_scores : (N, ages)
    label_scores : (N, labels)
    state_scores : (N, regions, states)
    table : (states ** regions, labels, ages), added for every sample. Its first index numbers the
        regions' states as digits, the first region's highest.
    workers : threads; by default as many as help
    """
    ages = finite_array("age_scores", age_scores, np.float32)
    labels = finite_array("label_scores", label_scores, np.float32)
    states = finite_array("state_scores", state_scores, np.float32)
    joint = finite_array("table", table, np.float32)
    if not (
        (ages.ndim, labels.ndim, states.ndim) == (2, 2, 3)
        and len(ages) == len(labels) == len(states)
        and joint.shape == (states.shape[2] ** states.shape[1], labels.shape[1], ages.shape[1])
        and joint.size
    ):
        raise ValueError(
            "the shapes must be (N, ages), (N, labels), (N, regions, states) and"
            f" (states ** regions, labels, ages), not {ages.shape}, {labels.shape},"
            f" {states.shape} and {joint.shape}"
        )
    check_table_size(*states.shape[1:], labels.shape[1])
    choices, best = np.empty((len(ages), 3), np.int32), np.empty(len(ages), np.float32)
    arguments = (to_whole_vectors(ages, NEVER), labels, states, to_whole_vectors(joint))
    cost = len(ages) * (100 + joint.size / 16)
    run(dispatch.latent.infer, (*arguments, choices, best), len(ages), cost, workers)
    _, regions, count = states.shape
    digits = choices[:, :1] // count ** np.arange(regions)[::-1] % count
    return JointChoice(choices[:, 2], choices[:, 1], digits, best)
