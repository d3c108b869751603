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
from faceage_core.gaze.likelihood import fit_likelihood
from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.scores import FEWEST_POINTS, standard_scores
from faceage_core.gaze.trials import Array, Trial, as_points, usable

_TEMPLATES_A_BATCH = 300_000
_MOST_POINTS, _MOST_TEMPLATES = 100, 1000  # of a trial, for the thesis's methods; more are thinned


class Calibrator(BaseEstimator):
    """Fits one viewer with `fit`, or many with `fit_each`."""

    def fit(self, points: Any, templates: Any) -> Self:
        """Take (n, 2) points and (m, 2) templates of one stimulus, or a list of each for several.

        Points are in order of time. NaN marks a missing point or template.
        """
        if not (len(points) and np.ndim(points[0]) == 2):
            points, templates = [points], [templates]
        if len(points) != len(templates):
            raise ValueError(f"{len(points)} sets of points, but {len(templates)} of templates")
        others = (as_points("templates", each) for each in templates)
        trials = [
            Trial(as_points("points", own), theirs[usable(theirs)])
            for own, theirs in zip(points, others, strict=True)
        ]
        (mapping,) = self.fit_each([trials])
        if mapping.failed:
            raise ValueError(f"cannot calibrate: {mapping.status}")
        self.mapping_ = mapping
        return self

    def transform(self, points: ArrayLike) -> Array:
        check_is_fitted(self)
        return self.mapping_(points)

    def fit_each(self, viewers: Iterable[Sequence[Trial]]) -> Iterator[GazeMapping]:
        """Yield each viewer's mapping. One that cannot be found is NaN, and its status says why."""
        batch: list[Sequence[Trial]] = []
        size = 0
        for trials in viewers:
            batch.append([trial.without_missing_templates() for trial in trials])
            size += sum(len(trial.templates) + 100 for trial in trials)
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
    affine : also allow rotation, shear and swapped axes
    mirrored : allow mirrored or swapped axes where the evidence for them is clear
    n_jobs : threads; by default as many as help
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
    """

    def __init__(
        self, k: int = 5, epochs: int = 50, min_spread: float = 0.9, n_jobs: int | None = None
    ) -> None:
        self.k, self.epochs, self.min_spread, self.n_jobs = k, epochs, min_spread, n_jobs

    def _fit_batch(self, viewers: list[Sequence[Trial]]) -> Iterator[GazeMapping]:
        return _fit_each_stimulus(self, kernels.k_closest_fit, self.k, viewers)


class MixtureCalibrator(Calibrator):
    """The thesis's Gaussian mixture; see `kernels.mixture_fit` and `ClosestCalibrator`."""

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
    seen = [[trial for trial in trials if len(trial.templates) >= size] for trials in viewers]
    pairs = [
        [pair for pair in map(_thinned, trials) if len(pair[0]) >= FEWEST_POINTS] for trials in seen
    ]
    fits: Iterator[tuple[Array, Array]] = iter(())
    if any(pairs):
        points, templates = zip(*(pair for own in pairs for pair in own), strict=True)
        workers = workers_for(settings.n_jobs)
        scales, shifts, _ = kernel(
            points,
            templates,
            size,
            settings.epochs,
            min_spread=settings.min_spread,
            workers=workers,
        )
        fits = zip(scales, shifts, strict=True)
    for trials, own in zip(seen, pairs, strict=True):
        if not own:
            yield GazeMapping.failure(Status.TOO_FEW_POINTS if trials else Status.NO_TEMPLATES)
            continue
        raw = [points for points, _ in own]
        mapped = [
            each * scale + shift
            for each, (scale, shift) in zip(raw, islice(fits, len(own)), strict=True)
        ]
        yield _least_squares(np.concatenate(raw), np.concatenate(mapped))


def _thinned(trial: Trial) -> tuple[Array, Array]:
    """Return points and templates that are few enough, and that all count the same."""
    points, templates = trial.points[usable(trial.points)], trial.templates
    if trial.weights is not None:
        shares = (np.arange(_MOST_TEMPLATES) + 0.5) / _MOST_TEMPLATES * trial.weights.sum()
        templates = templates[np.searchsorted(trial.weights.cumsum(), shares)]
    return points[:: len(points) // _MOST_POINTS + 1], templates[
        :: (len(templates) - 1) // _MOST_TEMPLATES + 1
    ]


def _least_squares(raw: Array, mapped: Array) -> GazeMapping:
    if not np.ptp(raw, axis=0).all():
        return GazeMapping.failure(Status.NO_SPREAD)
    offsets = raw - (mean := raw.mean(axis=0))
    scale = (offsets * mapped).sum(axis=0) / np.square(offsets).sum(axis=0)
    return GazeMapping(np.diag(scale), mapped.mean(axis=0) - scale * mean)


CALIBRATORS: dict[str, type[Calibrator]] = {
    "likelihood": LikelihoodCalibrator,
    "closest": ClosestCalibrator,
    "mixture": MixtureCalibrator,
}
