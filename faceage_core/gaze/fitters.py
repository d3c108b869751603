"""The methods that find viewers' mappings.

`calibrators` makes scikit-learn estimators of them. The commands use them bare, since importing
scikit-learn takes longer than calibrating a usual table.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from faceage_core import kernels
from faceage_core._base.threads import workers_for
from faceage_core.gaze.likelihood import fit_likelihood
from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.scores import FEWEST_POINTS, standard_scores
from faceage_core.gaze.trials import Array, Trial, usable

_TEMPLATES_A_BATCH, _COST_OF_A_TRIAL = 300_000, 100
_MOST_POINTS, _MOST_TEMPLATES = 100, 1000  # of a trial, for the thesis's methods; more are thinned


class Fitter:
    """Finds the mappings of many viewers."""

    n_jobs: int | None

    def by_likelihood(self) -> LikelihoodFitter:
        """Give the fitter that judges for this one whether a signal is steady.

        Returns
        -------
        LikelihoodFitter
        """
        if isinstance(self, LikelihoodFitter):
            return self
        return LikelihoodFitter(n_jobs=self.n_jobs)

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


class LikelihoodFitter(Fitter):
    """The likeliest mapping; the parameters are `LikelihoodCalibrator`'s."""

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


class ClosestFitter(Fitter):
    """K-closest points; the parameters are `ClosestCalibrator`'s."""

    def __init__(
        self, k: int = 5, epochs: int = 50, min_spread: float = 0.9, n_jobs: int | None = None
    ) -> None:
        self.k, self.epochs, self.min_spread, self.n_jobs = k, epochs, min_spread, n_jobs

    def _fit_batch(self, viewers: list[Sequence[Trial]]) -> Iterator[GazeMapping]:
        return _fit_each_stimulus(self, kernels.k_closest_fit, self.k, viewers)


class MixtureFitter(Fitter):
    """A Gaussian mixture; the parameters are `MixtureCalibrator`'s."""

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
    settings: ClosestFitter | MixtureFitter,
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


FITTERS: dict[str, type[Fitter]] = {
    "likelihood": LikelihoodFitter,
    "closest": ClosestFitter,
    "mixture": MixtureFitter,
}


def make_fitter(method: str = "likelihood", affine: bool = False) -> Fitter:
    """Make the fitter that the commands' `--method` names.

    Parameters
    ----------
    method : {"likelihood", "closest", "mixture"}
    affine : bool
        Only for "likelihood".

    Returns
    -------
    Fitter
    """
    if method not in FITTERS:
        raise ValueError(f"the method must be one of {', '.join(FITTERS)}, not {method!r}")
    if affine and method != "likelihood":
        raise ValueError(f"--affine applies to likelihood, not to {method}")
    return LikelihoodFitter(affine=True) if affine else FITTERS[method]()
