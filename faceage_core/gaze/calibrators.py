"""Estimators that map an uncalibrated gaze signal to where other people looked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from faceage_core import kernels
from faceage_core._base.threads import workers_for
from faceage_core.gaze.changes import steady_parts
from faceage_core.gaze.likelihood import fit_likelihood
from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.scores import FEWEST_POINTS, standard_scores
from faceage_core.gaze.trials import Array, Trial, as_points, usable
from faceage_core.io.lost_samples import find_lost_codes, without_codes

_TEMPLATES_A_BATCH, _COST_OF_A_TRIAL = 300_000, 100
_MOST_POINTS, _MOST_TEMPLATES = 100, 1000  # of a trial, for the thesis's methods; more are thinned


class Calibrator(BaseEstimator):
    """Fits one viewer with `fit`, or many with `fit_each`.

    Attributes
    ----------
    mapping_ : GazeMapping
    lost_codes_ : set of (x, y)
        The constants that stood for lost samples in the signal.
    """

    n_jobs: int | None

    def fit(self, points: Any, templates: Any) -> Self:
        """Find one viewer's mapping.

        Parameters
        ----------
        points : array-like, shape (n, 2), or a list with one for each stimulus
            In order of time. NaN marks a missing point, and so does a tracker's constant code.
        templates : array-like, shape (m, 2), or a list like `points`

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If there is no mapping, or no one mapping suits all the stimuli.
        """
        if not (len(points) and np.ndim(points[0]) == 2):
            points, templates = [points], [templates]
        if len(points) != len(templates):
            raise ValueError(f"{len(points)} sets of points, but {len(templates)} of templates")
        signals = [as_points("points", each) for each in points]
        codes = find_lost_codes(np.concatenate(signals))
        trials = []
        for signal, others in zip(signals, templates, strict=True):
            others = as_points("templates", others)
            others = without_codes(others, find_lost_codes(others))
            trials.append(Trial(without_codes(signal, codes), others[usable(others)]))

        (mapping,) = self.fit_each([trials])
        if mapping.failed:
            raise ValueError(f"cannot calibrate: {mapping.status}. {mapping.status.advice}")
        judge = self.by_likelihood()
        (likeliest,) = [mapping] if judge is self else judge.fit_each([trials])
        if len(parts := steady_parts(trials, likeliest, judge.fit_each)) > 1:
            raise ValueError(
                f"cannot calibrate: the signal's offset changes at set {parts[1].trials[0]} of the"
                " points; fit each part alone, as `calibrate` does by itself"
            )
        self.mapping_, self.lost_codes_ = mapping, codes
        return self

    def transform(self, points: ArrayLike) -> Array:
        """Map a signal.

        Parameters
        ----------
        points : array-like, shape (n, 2)

        Returns
        -------
        ndarray, shape (n, 2)
            In the templates' units. Points that are missing or lost are NaN.
        """
        check_is_fitted(self)
        return self.mapping_(without_codes(as_points("points", points), self.lost_codes_))

    def by_likelihood(self) -> "LikelihoodCalibrator":
        """Give the calibrator that judges for this one whether a signal is steady.

        Returns
        -------
        LikelihoodCalibrator
        """
        if isinstance(self, LikelihoodCalibrator):
            return self
        return LikelihoodCalibrator(n_jobs=self.n_jobs)

    def fit_each(self, viewers: Iterable[Sequence[Trial]]) -> Iterator[GazeMapping]:
        """Fit many viewers, in batches. Each one's signal is taken to be steady.

        Parameters
        ----------
        viewers : iterable of sequences of Trial

        Yields
        ------
        GazeMapping
            One that cannot be found is NaN, and its status says why.
        """
        batch: list[Sequence[Trial]] = []
        size = 0
        for trials in viewers:
            batch.append([trial.without_missing_templates() for trial in trials])
            size += sum(len(trial.templates) + _COST_OF_A_TRIAL for trial in trials)
            if size > _TEMPLATES_A_BATCH:
                yield from self._fit_batch(batch)
                batch, size = [], 0
        yield from self._fit_batch(batch)

    def _fit_batch(self, viewers: list[Sequence[Trial]]) -> Iterator[GazeMapping]:
        raise NotImplementedError


class LikelihoodCalibrator(Calibrator):
    """The mapping under which all of a viewer's points are likeliest. This is the most accurate.

    Parameters
    ----------
    affine : bool
        Also allow rotation, shear and swapped axes.
    mirrored : bool
        Allow mirrored or swapped axes where the evidence for them is clear.
    n_jobs : int, optional
        Threads; by default as many as help.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> spots = rng.uniform(100, 700, (10, 1, 4, 2))  # what draws the eye in 10 stimuli
    >>> templates = rng.normal(spots, 20, (10, 35, 4, 2)).reshape(10, 140, 2)
    >>> truth = rng.normal(spots, 20, (10, 3, 4, 2)).reshape(10, 12, 2)
    >>> signal = truth * (-0.01, 0.02) + 3
    >>> calibrator = LikelihoodCalibrator().fit(signal, templates)
    >>> print(calibrator.mapping_.status, abs(calibrator.transform(signal[0]) - truth[0]).max() < 8)
    ok True
    """

    def __init__(
        self, affine: bool = False, mirrored: bool = True, n_jobs: int | None = None
    ) -> None:
        self.affine, self.mirrored, self.n_jobs = affine, mirrored, n_jobs

    def _fit_batch(self, viewers: list[Sequence[Trial]]) -> Iterator[GazeMapping]:
        scores = [standard_scores(trials) for trials in viewers]
        valid = [each for each in scores if not isinstance(each, Status)]
        workers = workers_for(self.n_jobs)
        found = iter(fit_likelihood(valid, self.affine, self.mirrored, workers) if valid else [])
        return (GazeMapping.failure(s) if isinstance(s, Status) else next(found) for s in scores)


class ClosestCalibrator(Calibrator):
    """The thesis's K-closest points; see `kernels.k_closest_fit`.

    Each stimulus is fitted alone, and the viewer's mapping is the one closest to all those fits.

    Parameters
    ----------
    k : int
        Neighbours of each point.
    epochs : int
    min_spread : float
        The least spread of the mapped points, as a share of the templates'.
    n_jobs : int, optional
    """

    def __init__(
        self, k: int = 5, epochs: int = 50, min_spread: float = 0.9, n_jobs: int | None = None
    ) -> None:
        self.k, self.epochs, self.min_spread, self.n_jobs = k, epochs, min_spread, n_jobs

    def _fit_batch(self, viewers: list[Sequence[Trial]]) -> Iterator[GazeMapping]:
        return _fit_each_stimulus(self, kernels.k_closest_fit, self.k, viewers)


class MixtureCalibrator(Calibrator):
    """The thesis's Gaussian mixture; see `kernels.mixture_fit`.

    Parameters
    ----------
    components : int
    epochs, min_spread, n_jobs
        As for `ClosestCalibrator`.
    """

    def __init__(
        self,
        components: int = 7,
        epochs: int = 50,
        min_spread: float = 0.9,
        n_jobs: int | None = None,
    ) -> None:
        self.components, self.epochs = components, epochs
        self.min_spread, self.n_jobs = min_spread, n_jobs

    def _fit_batch(self, viewers: list[Sequence[Trial]]) -> Iterator[GazeMapping]:
        return _fit_each_stimulus(self, kernels.mixture_fit, self.components, viewers)


def _fit_each_stimulus(
    settings: ClosestCalibrator | MixtureCalibrator,
    kernel: Callable[..., Any],
    size: int,
    viewers: list[Sequence[Trial]],
) -> Iterator[GazeMapping]:
    """`size` is the kernel's k or components, and so the fewest templates that it takes."""
    seen = [[trial for trial in trials if len(trial.templates) >= size] for trials in viewers]
    fitted = [
        [trial for trial in map(_thinned, trials) if len(trial.points) >= FEWEST_POINTS]
        for trials in seen
    ]
    batch = [trial for trials in fitted for trial in trials]
    mapped: Iterator[Array] = iter(())
    if batch:
        fits = kernel(
            [trial.points for trial in batch],
            [trial.templates for trial in batch],
            size,
            settings.epochs,
            min_spread=settings.min_spread,
            workers=workers_for(settings.n_jobs),
        )
        mapped = (
            trial.points * scale + shift
            for trial, scale, shift in zip(batch, fits.scale, fits.shift, strict=True)
        )
    for with_templates, trials in zip(seen, fitted, strict=True):
        if trials:
            raw = np.concatenate([trial.points for trial in trials])
            yield _least_squares(raw, np.concatenate(list(islice(mapped, len(trials)))))
        elif with_templates:
            yield GazeMapping.failure(Status.TOO_FEW_POINTS)
        else:
            yield GazeMapping.failure(Status.NO_TEMPLATES)


def _thinned(trial: Trial) -> Trial:
    """Return points and templates that are few enough, and that all count the same."""
    points, templates = trial.points[usable(trial.points)], trial.templates
    if trial.weights is not None:
        shares = (np.arange(_MOST_TEMPLATES) + 0.5) / _MOST_TEMPLATES * trial.weights.sum()
        templates = templates[np.searchsorted(trial.weights.cumsum(), shares)]
    point_step = len(points) // _MOST_POINTS + 1
    template_step = (len(templates) - 1) // _MOST_TEMPLATES + 1
    return Trial(points[::point_step], templates[::template_step])


def _least_squares(raw: Array, mapped: Array) -> GazeMapping:
    if not np.ptp(raw, axis=0).all():
        return GazeMapping.failure(Status.NO_SPREAD)
    mean = raw.mean(axis=0)
    offsets = raw - mean
    scale = (offsets * mapped).sum(axis=0) / np.square(offsets).sum(axis=0)
    return GazeMapping(np.diag(scale), mapped.mean(axis=0) - scale * mean)


CALIBRATORS: dict[str, type[Calibrator]] = {
    "likelihood": LikelihoodCalibrator,
    "closest": ClosestCalibrator,
    "mixture": MixtureCalibrator,
}


def make_calibrator(method: str = "likelihood", affine: bool = False) -> Calibrator:
    """Make the calibrator that the commands' `--method` names.

    Parameters
    ----------
    method : {"likelihood", "closest", "mixture"}
    affine : bool
        Only for "likelihood".

    Returns
    -------
    Calibrator
    """
    if method not in CALIBRATORS:
        raise ValueError(f"the method must be one of {', '.join(CALIBRATORS)}, not {method!r}")
    if affine and method != "likelihood":
        raise ValueError(f"--affine applies to likelihood, not to {method}")
    return LikelihoodCalibrator(affine=True) if affine else CALIBRATORS[method]()
