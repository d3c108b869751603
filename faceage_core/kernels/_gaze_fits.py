"""Matching a gaze pattern to other people's, by the K closest points or by a Gaussian mixture."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, real_number, whole_number
from faceage_core.kernels._calls import execute

PointSets = ArrayLike | Sequence[ArrayLike]


class ClosestFit(NamedTuple):
    """The mapping `points * scale + shift`, and the mean distance to the K closest that it leaves.

    `scale` and `shift` are (2,) and `distance` is a scalar; a batch adds a leading axis to each.
    """

    scale: NDArray[np.float64]
    shift: NDArray[np.float64]
    distance: NDArray[np.float64]


class MixtureFit(NamedTuple):
    """Like `ClosestFit`, with the mixture's mean density at the mapped points."""

    scale: NDArray[np.float64]
    shift: NDArray[np.float64]
    density: NDArray[np.float64]


class Mixture(NamedTuple):
    """(components,) weights, (components, 2) means and (components, 2, 2) covariances."""

    weights: NDArray[np.float64]
    means: NDArray[np.float64]
    covariances: NDArray[np.float64]


def _joined(name: str, sets: Any) -> tuple[NDArray[np.float64], list[int], bool]:
    """Return all points in one array, the size of each set, and whether the sets were a batch."""
    if isinstance(sets, list | tuple) and sets and np.ndim(sets[0]) == 2:
        arrays = [np.asarray(points) for points in sets]
        for index, points in enumerate(arrays):
            if points.shape[1:] != (2,):
                raise ValueError(f"{name}[{index}] must have shape (n, 2), not {points.shape}")
        return finite_array(name, np.concatenate(arrays), np.float64), list(map(len, arrays)), True
    array = finite_array(name, sets, np.float64)
    if array.ndim not in (2, 3) or array.shape[-1] != 2:
        raise ValueError(f"{name} must have shape (n, 2) or (fits, n, 2), not {array.shape}")
    if array.ndim == 2:
        return array, [len(array)], False
    return array, [array.shape[1]] * len(array), True


def k_closest_fit(
    points: PointSets,
    templates: PointSets,
    k: int = 5,
    epochs: int = 50,
    *,
    learning_rate: float = 1.0,
    min_spread: float = 0.9,
    workers: int | None = None,
) -> ClosestFit:
    """Fit a scale and shift for each axis that bring points near templates (Alnajar 2016, 7.2.2).

    The fit starts by matching mean and spread, then descends the gradient of the mean distance
    from each point to its `k` closest templates. Along an axis on which the points do not vary,
    the scale stays one.

    Parameters
    ----------
    points : (n, 2) in any units; for a batch, (fits, n, 2) or a list of sets of any sizes
    templates : (m, 2), other people's gaze points; or a batch like `points`
    k : neighbours of each point
    epochs : steps of the descent
    learning_rate : the first step, in units of the templates' spread; it falls linearly to zero
    min_spread : the least spread of the mapped points, as a share of the templates'
    workers : threads; by default as many as help
    """
    options = (*_descent(epochs, learning_rate, min_spread), whole_number("k", k, 1, 1024))
    return ClosestFit(*_fit(dispatch.closest.fit, points, templates, "k", options, workers))


def mixture_fit(
    points: PointSets,
    templates: PointSets,
    components: int = 7,
    epochs: int = 50,
    *,
    rounds: int = 20,
    learning_rate: float = 0.2,
    min_spread: float = 0.9,
    workers: int | None = None,
) -> MixtureFit:
    """Fit a scale and shift for each axis that make points likely (Alnajar 2016, 7.2.2).

    It models the templates by `gaussian_mixture(templates, components, rounds)`, then climbs the
    logarithm of the points' mean density, in steps no longer than the learning rate. The rest
    is as in `k_closest_fit`.
    """
    options = (*_descent(epochs, learning_rate, min_spread), *_mixture(components, rounds))
    return MixtureFit(
        *_fit(dispatch.mixture.fit, points, templates, "components", options, workers)
    )


def gaussian_mixture(points: ArrayLike, components: int = 7, rounds: int = 20) -> Mixture:
    """Fit a mixture to (n, 2) points by that many rounds of EM, with nothing left to chance.

    The first mean starts at the centre, and each other on the point farthest from those before it.
    A hundredth of the points' variance is added to each component's.
    """
    array, _, is_batch = _joined("points", points)
    if is_batch or not len(array):
        raise ValueError("points must be one set of shape (n, 2), and not empty")
    components, rounds = _mixture(components, rounds)
    out = np.empty((components, 7))
    dispatch.mixture.components(array, rounds, out)
    return Mixture(out[:, 0], out[:, 1:3], out[:, 3:].reshape(-1, 2, 2))


def _mixture(components: int, rounds: int) -> tuple[int, int]:
    return whole_number("components", components, 1, 1024), whole_number(
        "rounds", rounds, 0, 100_000
    )


def _descent(epochs: int, learning_rate: float, min_spread: float) -> tuple[int, float, float]:
    return (
        whole_number("epochs", epochs, 0, 100_000),
        real_number("learning_rate", learning_rate, 0, 100),
        real_number("min_spread", min_spread, 0, 100),
    )


def _fit(
    entry: object,
    points: PointSets,
    templates: PointSets,
    first_option: str,
    options: tuple[Any, ...],
    workers: int | None,
) -> tuple[NDArray[np.float64], ...]:
    """Run either kernel. The option after the descent is also the fewest templates it takes."""
    own, sizes, own_is_batch = _joined("points", points)
    others, template_sizes, others_is_batch = _joined("templates", templates)
    fewest, epochs = options[3], options[0]
    if own_is_batch and others_is_batch and len(sizes) != len(template_sizes):
        raise ValueError(f"{len(sizes)} sets of points, but {len(template_sizes)} of templates")
    if 0 in sizes:
        raise ValueError(f"set {sizes.index(0)} of the points is empty")
    if min(template_sizes, default=fewest) < fewest:
        raise ValueError(
            f"{first_option} is {fewest}, but a set has only {min(template_sizes)} templates"
        )

    fits = len(sizes) if own_is_batch else len(template_sizes)
    if own_is_batch or others_is_batch:
        ranges = np.zeros((fits, 4), np.intp)
        ranges[:, 1], ranges[:, 3] = sizes, template_sizes
        if own_is_batch:
            ranges[1:, 0] = np.cumsum(sizes[:-1])
        if others_is_batch:
            ranges[1:, 2] = np.cumsum(template_sizes[:-1])
    else:
        ranges = np.array([0, *sizes, 0, *template_sizes], np.intp)
    cost = fits * (epochs + 10) * (max(sizes, default=0) + 16) * 10
    work = ((*ranges.shape[:-1], 5), np.float64, fits, cost, 1, False)
    result = execute(entry, own, (others, ranges, *options), work, None, workers)
    return result[..., :2], result[..., 2:4], result[..., 4][()]
