"""Matching a gaze pattern to other people's, by the K closest points or by a Gaussian mixture."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, real_number, whole_number
from faceage_core.kernels._calls import execute

PointSets = ArrayLike | Sequence[ArrayLike]

_MOST_NEIGHBOURS = _MOST_COMPONENTS = 1024
_MOST_ROUNDS = 100_000
# The columns of the kernels' output, which is `Fit` in src/clouds.pxd.
_SCALE, _SHIFT, _SCORE = slice(0, 2), slice(2, 4), 4


class ClosestFit(NamedTuple):
    """The mapping ``points * scale + shift`` that `k_closest_fit` finds.

    Attributes
    ----------
    scale, shift : ndarray of shape (2,) or (fits, 2)
    distance : float, or ndarray of shape (fits,)
        The mean distance from the mapped points to their K closest templates.
    """

    scale: NDArray[np.float64]
    shift: NDArray[np.float64]
    distance: NDArray[np.float64]


class MixtureFit(NamedTuple):
    """The mapping ``points * scale + shift`` that `mixture_fit` finds.

    Attributes
    ----------
    scale, shift : ndarray of shape (2,) or (fits, 2)
    density : float, or ndarray of shape (fits,)
        The mixture's mean density at the mapped points.
    """

    scale: NDArray[np.float64]
    shift: NDArray[np.float64]
    density: NDArray[np.float64]


class Mixture(NamedTuple):
    """The Gaussians that `gaussian_mixture` finds.

    Attributes
    ----------
    weights : ndarray of shape (components,)
    means : ndarray of shape (components, 2)
    covariances : ndarray of shape (components, 2, 2)
    """

    weights: NDArray[np.float64]
    means: NDArray[np.float64]
    covariances: NDArray[np.float64]


class _Sets(NamedTuple):
    """One set of points, or a batch of them."""

    coordinates: NDArray[np.float64]  # (n, 2) or (sets, n, 2)
    sizes: list[int]
    is_batch: bool
    edges: NDArray[np.intp] | None  # where a list's sets begin and end in (n, 2)


class _Matching(NamedTuple):
    """The settings that both fits have."""

    point_edges: NDArray[np.intp] | None
    templates: NDArray[np.float64]
    template_edges: NDArray[np.intp] | None
    epochs: int
    learning_rate: float
    min_spread: float


class _ClosestSettings(NamedTuple):
    matching: _Matching
    k: int


class _MixtureSettings(NamedTuple):
    matching: _Matching
    components: int
    rounds: int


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
    """Fit a scale and shift for each axis that bring points near templates.

    The fit starts by matching mean and spread, then descends the gradient of the mean distance
    from each point to its `k` closest templates. Along an axis on which the points do not vary,
    the scale stays one.

    Parameters
    ----------
    points : array_like of shape (n, 2) or (fits, n, 2), or list of (n, 2)
        In any units. The sets in a list may differ in size.
    templates : array_like of shape (m, 2) or (fits, m, 2), or list of (m, 2)
        Other people's gaze points.
    k : int
        Neighbours of each point.
    epochs : int
        Steps of the descent.
    learning_rate : float
        The first step, in units of the templates' spread; it falls linearly to zero.
    min_spread : float
        The least spread of the mapped points, as a share of the templates'.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    ClosestFit

    References
    ----------
    .. [1] F. Alnajar, "Automatic age and gaze estimation under uncontrolled conditions", PhD
       thesis, University of Amsterdam, 2016, section 7.2.2.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> templates = np.random.default_rng(0).normal((400, 300), 80, (50, 2))
    >>> fit = kernels.k_closest_fit((templates - (400, 300)) / 100, templates, k=1)
    >>> fit.scale.round(-1).tolist(), fit.shift.round(-1).tolist()
    ([100.0, 100.0], [400.0, 300.0])
    """
    k = whole_number("k", k, 1, _MOST_NEIGHBOURS)
    own, others = _sets("points", points), _sets("templates", templates)
    _check_enough_templates(others, "k", k)
    matching = _matching(own, others, epochs, learning_rate, min_spread)
    settings = _ClosestSettings(matching, k)
    return ClosestFit(*_fit(dispatch.closest.fit, own, others, settings, workers))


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
    """Fit a scale and shift for each axis that make points likely among templates.

    It models the templates by `gaussian_mixture`, matches mean and spread, and then climbs the
    logarithm of the points' mean density.

    Parameters
    ----------
    points : array_like of shape (n, 2) or (fits, n, 2), or list of (n, 2)
        In any units. The sets in a list may differ in size.
    templates : array_like of shape (m, 2) or (fits, m, 2), or list of (m, 2)
        Other people's gaze points.
    components : int
        Gaussians in the mixture.
    epochs : int
        Steps of the climb.
    rounds : int
        Of EM, for the mixture.
    learning_rate : float
        The longest step, in units of the templates' spread; it falls linearly to zero.
    min_spread : float
        The least spread of the mapped points, as a share of the templates'.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    MixtureFit

    References
    ----------
    .. [1] F. Alnajar, "Automatic age and gaze estimation under uncontrolled conditions", PhD
       thesis, University of Amsterdam, 2016, section 7.2.2.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> templates = np.repeat([[100, 100], [100, 500], [700, 100], [700, 500]], 5, axis=0)
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> fit = kernels.mixture_fit(corners, templates, components=5)
    >>> fit.scale.round(-2).tolist(), fit.shift.round(-2).tolist()
    ([600.0, 400.0], [100.0, 100.0])
    """
    components = whole_number("components", components, 1, _MOST_COMPONENTS)
    own, others = _sets("points", points), _sets("templates", templates)
    _check_enough_templates(others, "components", components)
    matching = _matching(own, others, epochs, learning_rate, min_spread)
    rounds = whole_number("rounds", rounds, 0, _MOST_ROUNDS)
    settings = _MixtureSettings(matching, components, rounds)
    return MixtureFit(*_fit(dispatch.mixture.fit, own, others, settings, workers))


def gaussian_mixture(points: ArrayLike, components: int = 7, rounds: int = 20) -> Mixture:
    """Fit a mixture of Gaussians to points in a plane by EM, with nothing left to chance.

    The first mean starts at the centre, and each other on the point farthest from those before it.
    A hundredth of the points' variance is added to each component's.

    Parameters
    ----------
    points : array_like of shape (n, 2)
    components : int
    rounds : int
        Of EM.

    Returns
    -------
    Mixture

    Examples
    --------
    >>> from faceage_core import kernels
    >>> mixture = kernels.gaussian_mixture([[1, 1], [1, 3], [1, 2], [9, 5]], components=2)
    >>> mixture.weights.round(2).tolist(), mixture.means.round(2).tolist()
    ([0.75, 0.25], [[1.0, 2.0], [9.0, 5.0]])
    """
    sets = _sets("points", points)
    if sets.is_batch or not len(sets.coordinates):
        raise ValueError("points must be one set of shape (n, 2), and not empty")
    components = whole_number("components", components, 1, _MOST_COMPONENTS)
    weights = np.empty(components)
    means = np.empty((components, 2))
    covariances = np.empty((components, 2, 2))
    dispatch.mixture.fit_components(
        points=sets.coordinates,
        rounds=whole_number("rounds", rounds, 0, _MOST_ROUNDS),
        weights=weights,
        means=means,
        covariances=covariances,
    )
    return Mixture(weights, means, covariances)


def _sets(name: str, given: Any) -> _Sets:
    if isinstance(given, list | tuple) and given and np.ndim(given[0]) == 2:
        arrays = [np.asarray(points) for points in given]
        for index, points in enumerate(arrays):
            if points.shape[1:] != (2,):
                raise ValueError(f"{name}[{index}] must have shape (n, 2), not {points.shape}")
        joined = finite_array(name, np.concatenate(arrays), np.float64)
        sizes = [len(points) for points in arrays]
        return _Sets(joined, sizes, is_batch=True, edges=np.cumsum([0, *sizes], dtype=np.intp))

    array = finite_array(name, given, np.float64)
    if array.ndim not in (2, 3) or array.shape[-1] != 2:
        raise ValueError(f"{name} must have shape (n, 2) or (fits, n, 2), not {array.shape}")
    is_batch = array.ndim == 3
    sizes = [array.shape[1]] * len(array) if is_batch else [len(array)]
    return _Sets(array, sizes, is_batch, None)


def _check_enough_templates(templates: _Sets, option: str, needed: int) -> None:
    if templates.sizes and min(templates.sizes) < needed:
        fewest = min(templates.sizes)
        raise ValueError(f"{option} is {needed}, but a set has only {fewest} templates")


def _matching(
    points: _Sets, templates: _Sets, epochs: int, learning_rate: float, min_spread: float
) -> _Matching:
    if points.is_batch and templates.is_batch and len(points.sizes) != len(templates.sizes):
        raise ValueError(
            f"{len(points.sizes)} sets of points, but {len(templates.sizes)} of templates"
        )
    if 0 in points.sizes:
        raise ValueError(f"set {points.sizes.index(0)} of the points is empty")
    epochs = whole_number("epochs", epochs, 0, _MOST_ROUNDS)
    learning_rate = real_number("learning_rate", learning_rate, 0, 100)
    min_spread = real_number("min_spread", min_spread, 0, 100)
    return _Matching(
        points.edges, templates.coordinates, templates.edges, epochs, learning_rate, min_spread
    )


def _fit(
    entry: object,
    points: _Sets,
    templates: _Sets,
    settings: _ClosestSettings | _MixtureSettings,
    workers: int | None,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Run either kernel, and return the scales, the shifts and the scores."""
    fits = len(points.sizes if points.is_batch else templates.sizes)
    most_points = max(points.sizes) if points.sizes else 0
    result = execute(
        entry,
        points.coordinates,
        settings,
        dtype=np.float64,
        nanoseconds=10 * fits * (settings.matching.epochs + 10) * (most_points + 16),
        out=None,
        workers=workers,
    )
    if result.ndim == 1:
        return result[_SCALE], result[_SHIFT], result[_SCORE]
    return result[:, _SCALE], result[:, _SHIFT], result[:, _SCORE]
