"""Calibrating every viewer of a gaze table, against other people's gaze or against saliency."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import tee

import numpy as np

from faceage_core.gaze.agreement import check_agreement
from faceage_core.gaze.calibration import Calibration
from faceage_core.gaze.changes import Part, steady_parts
from faceage_core.gaze.fitters import Fitter, LikelihoodFitter
from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.sessions import Session, Showing, common_names, sessions_of, sights_of
from faceage_core.gaze.templates import Templates
from faceage_core.gaze.trials import Array, Trial, WeightedTemplates, merged, usable
from faceage_core.io.gaze_tables import Gaze, group_rows

Fit = tuple[Session, GazeMapping]
TrialsOf = Callable[[Session], list[Trial]]

_SALIENCY_VIEWERS = 3  # what a saliency map counts for beside estimated gaze
_MOST_TEACHERS = 40  # of a stimulus; more would cost each viewer time, and teach them little


def calibrate(viewers: Gaze, templates: Gaze, calibrator: Fitter | None = None) -> Calibration:
    """Map each viewer's signal to where other people looked.

    Parameters
    ----------
    viewers : Gaze
        Each subject's session gets a mapping, or several if no one mapping fits it.
    templates : Gaze
        Calibrated gaze. That of a viewer's own name is not used for them.
    calibrator : Fitter, optional
        Such as any of the calibrators. By default the likeliest mapping is found.

    Returns
    -------
    Calibration

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> spots = rng.uniform(100, 700, (6, 1, 4, 2))  # what draws the eye in 6 stimuli
    >>> def looks(subject, visits):
    ...     points = rng.normal(spots, 20, (6, visits, 4, 2)).reshape(-1, 2)
    ...     stimuli = sorted("abcdef" * 4 * visits)
    ...     return Gaze(stimuli, [subject] * len(points), points)
    >>> truth = looks("ann", 3)
    >>> calibration = calibrate(replace(truth, points=truth.points / 100), looks("others", 30))
    >>> print(calibration["ann"].status, abs(calibration.points - truth.points).mean() < 5)
    ok True
    """
    matched_viewers, matched_templates = _with_matching_stimuli(viewers, templates)
    sights = sights_of(matched_templates)
    templates_agree = check_agreement(sights)
    others = Templates(sights)

    def trials_of(session: Session) -> list[Trial]:
        return [
            others.trial(viewers.points[rows], stimulus, session.subject)
            for stimulus, rows in session.showings
        ]

    calibrator = calibrator or LikelihoodFitter()
    fits = _steady_fits(sessions_of(matched_viewers), trials_of, calibrator)
    if not isinstance(calibrator, LikelihoodFitter):
        sessions = [session for session, _ in fits]
        fits = list(zip(sessions, calibrator.fit_each(map(trials_of, sessions)), strict=True))
    if not templates_agree:
        fits = [(session, mapping.doubted(Status.MIXED_TEMPLATES)) for session, mapping in fits]
    return Calibration(viewers, fits, stimuli_pooled=matched_viewers.stimuli is None)


def calibrate_from_saliency(
    viewers: Gaze,
    saliency: Mapping[str, WeightedTemplates],
    calibrator: Fitter | None = None,
    rounds: int = 2,
) -> Calibration:
    """Start from each stimulus's saliency, then let the viewers teach each other.

    Each viewer in turn is fitted to the saliency and to the viewers before them. Each round then
    refits everyone against the others (Alnajar 2016, 7.3.5).

    Parameters
    ----------
    viewers : Gaze
    saliency : mapping of str to (templates, weights)
        The `saliency_templates` of each stimulus.
    calibrator : Fitter, optional
        Such as any of the calibrators. By default the likeliest mapping is found.
    rounds : int

    Returns
    -------
    Calibration
    """
    calibrator = calibrator or LikelihoodFitter()
    sessions = sessions_of(viewers)
    group = _Group(viewers.points, saliency, calibrator)
    mappings = group.teach(sessions, rounds)
    parts = [part for part, _ in _steady_fits(sessions, group.trials_of, calibrator)]
    if len(parts) > len(sessions):
        group = _Group(viewers.points, saliency, calibrator)
        mappings = group.teach(parts, rounds)

    # The viewers now agree with each other, but all share the first one's error.
    together = group.fit_together()
    unchanged = sum(mapping.status is Status.UNCHANGED for mapping in mappings)
    if not together.failed and 2 * unchanged <= len(mappings):
        mappings = [mapping.followed_by(together) for mapping in mappings]
    return Calibration(viewers, list(zip(parts, mappings, strict=True)))


class _Group:
    """Viewers whose estimated gaze serves as each other's templates."""

    def __init__(
        self, signal: Array, saliency: Mapping[str, WeightedTemplates], calibrator: Fitter
    ) -> None:
        self._signal, self._saliency, self._calibrator = signal, saliency, calibrator
        # stimulus -> session's name -> its estimated gaze
        self._estimates: dict[str, dict[str, WeightedTemplates]] = defaultdict(dict)

    def teach(self, sessions: Sequence[Session], rounds: int) -> list[GazeMapping]:
        for _ in range(1 + rounds):
            mappings = [self._fit(session) for session in sessions]
        return mappings

    def trials_of(self, session: Session) -> list[Trial]:
        return [
            Trial(self._signal[rows], *self._templates(stimulus, session.name))
            for stimulus, rows in session.showings
        ]

    def fit_together(self) -> GazeMapping:
        everyone = [
            Trial(np.concatenate([points for points, _ in estimates.values()]), *templates)
            for stimulus, templates in self._saliency.items()
            if (estimates := self._estimates[stimulus])
        ]
        (mapping,) = self._calibrator.fit_each([everyone])
        return mapping

    def _fit(self, session: Session) -> GazeMapping:
        (mapping,) = self._calibrator.fit_each([self.trials_of(session)])
        for stimulus, places in group_rows(each.stimulus for each in session.showings).items():
            estimates = self._estimates[stimulus]
            estimates.pop(session.name, None)
            rows = np.concatenate([session.showings[place].rows for place in places])
            points = mapping(self._signal[rows])
            points = points[usable(points)]
            if len(points) and len(estimates) < _MOST_TEACHERS:
                estimates[session.name] = merged(points)
        return mapping

    def _templates(self, stimulus: str, own_name: str) -> WeightedTemplates:
        parts = [each for name, each in self._estimates[stimulus].items() if name != own_name]
        if stimulus in self._saliency:
            points, weights = self._saliency[stimulus]
            parts.append((points, _SALIENCY_VIEWERS * weights))
        if not parts:
            return np.empty((0, 2)), np.empty(0)
        all_points, all_weights = zip(*parts, strict=True)
        return np.concatenate(all_points), np.concatenate(all_weights)


def _with_matching_stimuli(viewers: Gaze, templates: Gaze) -> tuple[Gaze, Gaze]:
    """Spell each stimulus alike in both. If either names none, all count as one."""
    if viewers.stimuli is None or templates.stimuli is None:
        return replace(viewers, stimuli=None), replace(templates, stimuli=None)
    names = common_names([*viewers.stimuli, *templates.stimuli])
    own = [names[stimulus] for stimulus in viewers.stimuli]
    theirs = [names[stimulus] for stimulus in templates.stimuli]
    if not set(own) & set(theirs) - {""}:
        raise ValueError(
            "the templates have none of the viewers' stimuli: theirs are named like"
            f" {max(theirs)!r}, and the viewers' like {max(own)!r}"
        )
    return replace(viewers, stimuli=own), replace(templates, stimuli=theirs)


def _steady_fits(sessions: Sequence[Session], trials_of: TrialsOf, calibrator: Fitter) -> list[Fit]:
    """Fit by likelihood, and split each session that no one mapping suits."""
    fit_each = calibrator.by_likelihood().fit_each
    ahead, behind = tee(map(trials_of, sessions))
    fits: list[Fit] = []
    for session, mapping, trials in zip(sessions, fit_each(ahead), behind, strict=True):
        parts = steady_parts(trials, mapping, fit_each)
        fits += _divided(session, parts) if len(parts) > 1 else [(session, mapping)]
    return fits


def _divided(session: Session, parts: Sequence[Part]) -> list[Fit]:
    """A row on no stimulus goes with the showing before it."""
    shown_rows = np.concatenate([showing.rows for showing in session.showings])
    owners = np.full(len(session.rows), -1)
    for number, part in enumerate(parts):
        owners[np.searchsorted(session.rows, shown_rows[part.rows])] = number
    shown = np.flatnonzero(owners >= 0)
    before = np.searchsorted(shown, np.arange(len(owners)), side="right") - 1
    owners = owners[shown[np.maximum(before, 0)]]

    showings: list[list[Showing]] = [[] for _ in parts]
    for stimulus, rows in session.showings:
        own = owners[np.searchsorted(session.rows, rows)]
        for number in set(own.tolist()):
            showings[number].append(Showing(stimulus, rows[own == number]))
    fits = []
    for number, part in enumerate(parts):
        name, rows = f"{session.name}, part {number + 1}", session.rows[owners == number]
        piece = Session(name, session.subject, rows, showings[number], is_part=True)
        fits.append((piece, part.mapping))
    return fits
