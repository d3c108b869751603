"""The dual solver that trains the joint model of age, a second label and hidden states."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, indices, real_number, whole_number
from faceage_core.kernels._latent import NEVER, check_table_size
from faceage_core.kernels._vectors import to_whole_vectors

_HELD_CHOICES = 24  # that a sample's dual weight is spread over


class JointWeights(NamedTuple):
    """The weights of the joint model.

    Attributes
    ----------
    ages : ndarray of shape (K, regions * length)
        Age a has the weights ``basis[:, a] @ ages``.
    labels : ndarray of shape (labels, regions * length)
    states : ndarray of shape (regions, n_states, length)
    table : ndarray of shape (n_states ** regions, labels, ages)
        As `joint_inference` takes it.
    """

    ages: NDArray[np.float32]
    labels: NDArray[np.float32]
    states: NDArray[np.float32]
    table: NDArray[np.float32]


class JointDual:
    """Coordinate ascent on the dual of a structural SVM whose inference is `joint_inference`.

    Each sample spreads the weight `C` over a few choices of age, label and joint state. At first
    all of it lies on the truth, and the model's weights are zero.

    Parameters
    ----------
    features : array_like of shape (N, regions, length)
    ages, labels, states : array_like of int, shape (N,)
        Each sample's true age, label and joint state, as indices.
    age_losses : array_like of shape (N, ages)
        The loss of giving each sample each age.
    label_losses : array_like of shape (N, labels)
    basis : array_like of shape (K, ages)
        The curves over ages that the ages' weights and the table's rows are made of.
    n_states : int
        The hidden states of one region.
    C : float
        The cost of the losses against the size of the weights.
    table_gain : float
        1 to learn the table, or 0 to leave it empty.

    References
    ----------
    .. [1] F. Alnajar, "Automatic age and gaze estimation under uncontrolled conditions", PhD
       thesis, University of Amsterdam, 2016, chapter 3.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> features = [[[1.0]], [[-1.0]]]  # two samples, whose one feature tells their ages apart
    >>> dual = kernels.JointDual(
    ...     features, ages=[0, 1], labels=[0, 0], states=[0, 0],
    ...     age_losses=1 - np.eye(2), label_losses=np.zeros((2, 1)), basis=np.eye(2),
    ...     n_states=1, C=10, table_gain=0,
    ... )
    >>> dual.improve([0, 1])
    >>> dual.weights().ages.tolist()
    [[0.5], [-0.5]]
    """

    def __init__(
        self,
        features: ArrayLike,
        *,
        ages: ArrayLike,
        labels: ArrayLike,
        states: ArrayLike,
        age_losses: ArrayLike,
        label_losses: ArrayLike,
        basis: ArrayLike,
        n_states: int,
        C: float = 1.0,
        table_gain: float = 1.0,
    ) -> None:
        features = finite_array("features", features, np.float32)
        age_losses = finite_array("age_losses", age_losses, np.float32)
        label_losses = finite_array("label_losses", label_losses, np.float32)
        basis = finite_array("basis", basis, np.float32)
        _check_shapes(features, age_losses, label_losses, basis)
        count, regions, self._length = features.shape
        self._n_ages, n_labels = basis.shape[1], label_losses.shape[1]
        n_states = whole_number("n_states", n_states, 1, 2**24)
        check_table_size(regions, n_states, n_labels)
        self._state_shape = (n_states,) * regions

        self._features = to_whole_vectors(features)
        self._age_losses = to_whole_vectors(age_losses, NEVER)
        self._label_losses = label_losses.copy()
        self._basis = to_whole_vectors(basis)
        self._likeness = self._basis.T @ self._basis
        self._table_gain = real_number("table_gain", table_gain, 0, 1)

        length, padded_ages = self._features.shape[2], self._basis.shape[1]
        self._weights = JointWeights(
            ages=np.zeros((len(basis), regions * length), np.float32),
            labels=np.zeros((n_labels, regions * length), np.float32),
            states=np.zeros((regions, n_states, length), np.float32),
            table=np.zeros((n_states**regions, n_labels, padded_ages), np.float32),
        )

        self._ages = self._one_for_each_sample("ages", ages, self._n_ages)
        self._labels = self._one_for_each_sample("labels", labels, n_labels)
        self._states = self._one_for_each_sample("states", states, n_states**regions)
        self._choices = np.zeros((count, _HELD_CHOICES, 3), np.int32)
        self._choices[:, 0] = self._truths()
        self._shares = np.zeros((count, _HELD_CHOICES), np.float32)
        self._shares[:, 0] = real_number("C", C, 1e-15, 1e15)

    def improve(self, order: ArrayLike) -> None:
        """For each sample in turn, move dual weight from its worst held choice to the best one.

        Parameters
        ----------
        order : array_like of int
            The samples to visit, as indices.
        """
        samples = indices("order", order, 0, len(self._features) - 1)
        dispatch.latent.improve(
            features=self._features,
            age_losses=self._age_losses,
            label_losses=self._label_losses,
            basis=self._basis,
            likeness=self._likeness,
            table_gain=self._table_gain,
            age_weights=self._weights.ages,
            label_weights=self._weights.labels,
            state_weights=self._weights.states,
            table=self._weights.table,
            choices=self._choices,
            shares=self._shares,
            order=samples.ravel().astype(np.int64),
        )

    def weights(self) -> JointWeights:
        """Return a copy of the model's weights as they are now.

        Returns
        -------
        JointWeights
        """
        return JointWeights(
            ages=self._unpadded(self._weights.ages),
            labels=self._unpadded(self._weights.labels),
            states=self._weights.states[..., : self._length].copy(),
            table=self._weights.table[..., : self._n_ages].copy(),
        )

    def move_truths(self, states: ArrayLike) -> None:
        """Give samples new true states, with the dual weight that lay on their old ones.

        Parameters
        ----------
        states : array_like of int, shape (N,)
        """
        states = self._one_for_each_sample("states", states, len(self._weights.table))
        moved = np.flatnonzero(states != self._states)
        held = self._choices[moved]
        is_truth = (held == self._truths()[moved, None]).all(axis=2)
        self._choices[moved, :, 0] = np.where(is_truth, states[moved, None], held[..., 0])

        # The weights are the truths' features less the rivals', each times the rivals' shares.
        rival_shares = np.where(is_truth, 0, self._shares[moved]).sum(axis=1, keepdims=True)
        self._add_truths(moved, states[moved], rival_shares)
        self._add_truths(moved, self._states[moved], -rival_shares)
        self._states = states

    def _add_truths(
        self, samples: NDArray[np.intp], states: NDArray[np.int32], amounts: NDArray[Any]
    ) -> None:
        table_rows = self._table_gain * amounts * self._likeness[self._ages[samples]]
        np.add.at(self._weights.table, (states, self._labels[samples]), table_rows)
        for region, region_states in enumerate(np.unravel_index(states, self._state_shape)):
            shifts = amounts * self._features[samples, region]
            np.add.at(self._weights.states[region], region_states, shifts)

    def _truths(self) -> NDArray[np.int32]:
        """Return a row for each sample, laid out as `Choice` in src/latent.pyx."""
        return np.column_stack([self._states, self._labels, self._ages])

    def _one_for_each_sample(self, name: str, values: ArrayLike, kinds: int) -> NDArray[np.int32]:
        array = indices(name, values, 0, kinds - 1)
        if array.shape != (len(self._features),):
            raise ValueError(f"{name} must have shape ({len(self._features)},), not {array.shape}")
        return array

    def _unpadded(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        by_region = rows.reshape(len(rows), *self._features.shape[1:])
        return by_region[..., : self._length].copy().reshape(len(rows), -1)


def _check_shapes(
    features: NDArray[Any],
    age_losses: NDArray[Any],
    label_losses: NDArray[Any],
    basis: NDArray[Any],
) -> None:
    arrays = (features, age_losses, label_losses, basis)
    if not (
        [array.ndim for array in arrays] == [3, 2, 2, 2]
        and all(array.size for array in arrays)
        and len(features) == len(age_losses) == len(label_losses)
        and age_losses.shape[1] == basis.shape[1]
    ):
        raise ValueError(
            "features, age_losses, label_losses and basis must be (N, regions, length), (N, ages),"
            f" (N, labels) and (K, ages), not {', '.join(str(array.shape) for array in arrays)}"
        )
