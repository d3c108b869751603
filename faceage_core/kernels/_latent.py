"""Exact inference in the joint model of age, a second label and hidden states."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, whole_number
from faceage_core._base.threads import run
from faceage_core.kernels._vectors import to_whole_vectors

NEVER = -1e30  # the score of the ages that fill up a vector


class JointChoice(NamedTuple):
    """Each sample's best assignment, as indices, and its score.

    Attributes
    ----------
    ages, labels : ndarray of int32, shape (N,)
    states : ndarray of int, shape (N, regions)
    scores : ndarray of float32, shape (N,)
    """

    ages: NDArray[np.int32]
    labels: NDArray[np.int32]
    states: NDArray[np.intp]
    scores: NDArray[np.float32]


def joint_inference(
    age_scores: ArrayLike,
    label_scores: ArrayLike,
    state_scores: ArrayLike,
    table: ArrayLike,
    *,
    workers: int | None = None,
) -> JointChoice:
    """Find the age, label and hidden states with the highest sum of scores.

    Of choices that tie, the one that comes first in the table wins.

    Parameters
    ----------
    age_scores : array_like of shape (N, ages)
    label_scores : array_like of shape (N, labels)
    state_scores : array_like of shape (N, regions, states)
    table : array_like of shape (states ** regions, labels, ages)
        Added for every sample. Its first index is the joint state, which has the regions' states
        as digits, the first region's highest.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    JointChoice

    References
    ----------
    .. [1] F. Alnajar, "Automatic age and gaze estimation under uncontrolled conditions", PhD
       thesis, University of Amsterdam, 2016, equation 3.8.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> table = np.zeros((2, 2, 3))
    >>> table[1, 0, 2] = 5  # state 1, label 0 and age 2 go together
    >>> best = kernels.joint_inference([[1, 0, 0]], [[0, 1]], [[[1, 0]]], table)
    >>> best.ages.tolist(), best.labels.tolist(), best.states.tolist(), best.scores.tolist()
    ([2], [0], [[1]], [5.0])
    """
    ages = finite_array("age_scores", age_scores, np.float32)
    labels = finite_array("label_scores", label_scores, np.float32)
    states = finite_array("state_scores", state_scores, np.float32)
    table = finite_array("table", table, np.float32)
    _check_shapes(ages, labels, states, table)
    samples, regions, n_states = states.shape

    choices = np.empty((samples, 3), np.int32)  # rows of `Choice` in src/latent.pyx
    scores = np.empty(samples, np.float32)
    infer = partial(
        dispatch.latent.infer,
        ages=to_whole_vectors(ages, NEVER),
        labels=labels,
        states=states,
        table=to_whole_vectors(table),
        choices=choices,
        best=scores,
    )
    run(infer, (), samples, samples * (100 + table.size / 16), workers)

    joint_states, best_labels, best_ages = choices.T
    place_values = n_states ** np.arange(regions - 1, -1, -1)
    best_states = joint_states[:, None] // place_values % n_states
    return JointChoice(best_ages, best_labels, best_states, scores)


def check_table_size(regions: int, states: int, labels: int) -> None:
    whole_number("the number of regions", regions, 1, 32)
    # The kernel counts the table's rows in floats.
    whole_number("the number of joint states times labels", states**regions * labels, 1, 2**24)


def _check_shapes(
    ages: NDArray[np.float32],
    labels: NDArray[np.float32],
    states: NDArray[np.float32],
    table: NDArray[np.float32],
) -> None:
    if (ages.ndim, labels.ndim, states.ndim) == (2, 2, 3):
        samples, regions, n_states = states.shape
        n_labels, n_ages = labels.shape[1], ages.shape[1]
        check_table_size(regions, n_states, n_labels)
        table_fits = table.shape == (n_states**regions, n_labels, n_ages)
        if len(ages) == len(labels) == samples and table_fits and n_ages:
            return
    raise ValueError(
        "the shapes must be (N, ages), (N, labels), (N, regions, states) and"
        f" (states ** regions, labels, ages), not {ages.shape}, {labels.shape},"
        f" {states.shape} and {table.shape}"
    )
