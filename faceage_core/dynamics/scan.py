"""Finding every smile of every person in a recording of any length."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from threadpoolctl import threadpool_limits

from faceage_core._base.stages import error_held_back, in_stages
from faceage_core.age.net import EXPRESSIONS
from faceage_core.dynamics.expression import MOST_FRAMES, Expression, measure_expression
from faceage_core.dynamics.sources import NO_FRONTAL_FACE, Take, is_frontal, read_expression
from faceage_core.dynamics.tracker import LostFace
from faceage_core.faces.squares import Pyramid
from faceage_core.io.images import Pixels
from faceage_core.io.media import is_video
from faceage_core.io.video import read_frames
from faceage_core.tracking.follow import near_face_finder
from faceage_core.tracking.looks import run_net
from faceage_core.tracking.tracker import FaceTracker, Sighting

# Rises in the log-odds of a smile over the person's rest, since some people's smiles are faint.
_SMILING, _AT_REST = 1.6, 0.8  # a smile passes the first, and is over once it is below the second
_RESTS = (-4.5, 0.0)  # the least and the greatest log-odds that can be a rest
_SHORTEST_SMILE = 0.2  # seconds
_LONGEST_TAKE = 20.0  # seconds, after which the surface is started anew at the next rest
_REST = 1.0  # seconds without a smile
_JUMP, _JUMP_TIME = 0.7, 0.07  # no smile makes this share of its rise in so few seconds
# The expressions that speak for a grimace, and against one.
_GRIMACE = {"angry": 1, "disgusted": 1, "happy": -1, "neutral": -1}
_GRIMACE_WEIGHTS = np.array([_GRIMACE.get(name, 0) for name in EXPRESSIONS])


class Stretch(NamedTuple):
    """A part of a recording in which one person's face was measured, with at most one smile.

    Attributes
    ----------
    track : int
        The person's number, from 0.
    expression : Expression
        Its `phases` are None unless it shows a smile.
    smile : ndarray of shape (frames,)
        The net's chance of a smile at each of the expression's times; NaN for a table of landmarks.
    """

    track: int
    expression: Expression
    smile: NDArray[np.float64]


def scan_recording(
    path: str | os.PathLike[str], *, frame_size: tuple[int, int] | None = None, volume: bool = False
) -> Iterator[Stretch]:
    """Measure every smile of every person in a video, in constant memory.

    Parameters
    ----------
    path : path-like
        A video; or a table of landmarks, which gives one stretch.
    frame_size, volume
        As in `read_expression`.

    Yields
    ------
    Stretch
        Each soon after its end. Together they cover the frames in which a face could be measured.
    """
    if is_video(Path(path)):
        yield from scan_frames(((frame.time, frame.pixels) for frame in read_frames(path)), volume)
    else:
        expression = read_expression(path, frame_size=frame_size)
        yield Stretch(0, expression, np.full(len(expression.times), np.nan))


def scan_frames(frames: Iterable[tuple[float, Pixels]], volume: bool = False) -> Iterator[Stretch]:
    """Like `scan_recording`, for each frame's time in seconds and its RGB pixels."""
    people: dict[int, _Person] = {}
    saw_a_face = False

    def measure(seen: _Seen) -> list[Stretch]:
        nonlocal saw_a_face
        stretches: list[Stretch] = []
        for number in sorted(people.keys() - seen.sightings.keys()):
            stretches += people.pop(number).end_take()
        for number, sighting in seen.sightings.items():
            person = people.setdefault(number, _Person(number, volume))
            stretches += person.add(seen.time, seen.frame, sighting)
            saw_a_face |= person.take is not None
        return stretches

    with (
        threadpool_limits(1),  # BLAS's threads slow matrices this small
        error_held_back(_tracked(frames), ValueError) as tracked,  # earlier smiles are kept
    ):
        for stretches in in_stages(tracked, [measure], None):
            yield from stretches
        yield from (each for person in people.values() for each in person.end_take())
    if not saw_a_face:
        raise ValueError(NO_FRONTAL_FACE)


class _Seen(NamedTuple):
    time: float
    frame: Pyramid
    sightings: dict[int, Sighting]  # by track, each with the net's estimates


def _tracked(frames: Iterable[tuple[float, Pixels]]) -> Iterator[_Seen]:
    tracker = None
    for time, pixels in frames:
        frame = Pyramid(pixels.copy())  # the next one is read meanwhile, perhaps into that array
        tracker = tracker or FaceTracker(near_face_finder(frame), interval=0.5)
        sightings = {
            number: each._replace(estimates=each.estimates or run_net(frame, each.face))
            for number, each in tracker.update(time, frame).items()
        }
        yield _Seen(time, frame, sightings)


class _Person:
    def __init__(self, number: int, volume: bool) -> None:
        self.take: Take | None = None
        self._number, self._volume = number, volume
        self._smiles: list[float] = []  # for each frame of the take
        self._grimaces: list[float] = []  # likewise; positive where that is the likelier
        self._last_smiled = -np.inf

    def add(self, time: float, frame: Pyramid, sighting: Sighting) -> Iterator[Stretch]:
        assert sighting.estimates
        heads = sighting.estimates.heads
        smile = float(heads["smile"][0])
        if _above_rest(np.array([*self._smiles, smile]))[-1] > _AT_REST:
            self._last_smiled = time
        if self.take:
            is_due = time - self.take.times[0] > _LONGEST_TAKE and time - self._last_smiled > _REST
            if is_due or not sighting.bridges_gap or len(self._smiles) >= MOST_FRAMES // 2:
                yield from self.end_take()
        try:
            if self.take:
                self.take.add(time, frame)
        except LostFace:
            yield from self.end_take()
        if not self.take and sighting.face.landmarks and is_frontal(sighting.face.landmarks):
            self.take = Take(time, frame, sighting.face.landmarks)
        if self.take:
            self._smiles.append(smile)
            self._grimaces.append(float(heads["expression"][0] @ _GRIMACE_WEIGHTS))

    def end_take(self) -> Iterator[Stretch]:
        take, smiles, grimaces = self.take, np.array(self._smiles), np.array(self._grimaces)
        self.take, self._smiles, self._grimaces = None, [], []
        if take is None or len(smiles) < 3:
            return
        times, meshes, faces = take.measurements()
        episodes = _episodes(times, _above_rest(smiles))
        borders = [
            end + int(smiles[end:start].argmin()) for (_, end), (start, _) in pairwise(episodes)
        ]
        for part in map(slice, [0, *borders], [*borders, len(times)], strict=True):
            if len(times[part]) < 3:
                continue
            expression = measure_expression(times[part], meshes[part], faces[part], self._volume)
            smile = np.interp(expression.times, times[part], smiles[part])
            looks_like_smile = episodes and not _is_grimace(smiles[part], grimaces[part])
            if not (looks_like_smile and _rises_with_lips(expression, smile)):
                expression = replace(expression, phases=None)
            yield Stretch(self._number, expression, smile)


def _above_rest(smiles: NDArray[Any]) -> NDArray[np.float64]:
    """From chances of a smile to their log-odds, less those of the face at rest."""
    log_odds = logit(smiles.clip(1e-4, 1 - 1e-4))
    return np.asarray(log_odds - np.clip(np.percentile(log_odds, 10), *_RESTS))


def _episodes(times: NDArray[Any], rises: NDArray[Any]) -> list[tuple[int, int]]:
    """Return the first frame of each smile, and the one after its last."""
    runs = np.flatnonzero(np.diff(rises > _AT_REST, prepend=False, append=False)).reshape(-1, 2)
    return [
        (start, end)
        for start, end in runs.tolist()
        if rises[start:end].max() > _SMILING and times[end - 1] - times[start] >= _SHORTEST_SMILE
    ]


def _is_grimace(smiles: NDArray[Any], grimaces: NDArray[Any]) -> bool:
    """Bared teeth raise the chance of a smile too. The expression at its height tells which."""
    rises = _above_rest(smiles)
    return bool(grimaces[rises >= rises.max() - _AT_REST].mean() > 0)


def _rises_with_lips(expression: Expression, smile: NDArray[Any]) -> bool:
    """Speech widens the lips too, and a cut between two faces does so at once."""
    if expression.phases is None:
        return False
    onset, apex, _ = expression.phases
    rising = _above_rest(smile)[onset.start : max(apex.stop, onset.stop)]
    rise = rising.max() - rising[0]
    is_sudden = np.diff(rising).max() > _JUMP * rise
    is_brief = expression.times[1] - expression.times[0] < _JUMP_TIME
    return bool(rise > _AT_REST and not (is_sudden and is_brief))
