"""Frames in, and tracked faces out."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from faceage_core._base.checks import real_number
from faceage_core._base.stages import error_held_back, in_stages
from faceage_core._base.threads import limit_workers
from faceage_core.age.net import Estimates
from faceage_core.analysis.analyzer import Analyzer
from faceage_core.analysis.face import Face, Track
from faceage_core.analysis.models import Models, ModelSource
from faceage_core.analysis.outputs.base import FaceBatch
from faceage_core.analysis.tracks import TrackFusion
from faceage_core.faces.crops import CutFace, cut_faces
from faceage_core.faces.framing import Framing
from faceage_core.faces.locate import DetectorSource, Finder
from faceage_core.faces.squares import Pyramid
from faceage_core.io.images import ImageSource, Pixels, read_rgb
from faceage_core.io.video import BrokenVideo, Frame, read_frames
from faceage_core.models import MIN_SCORE, MIN_SIZE
from faceage_core.storage.files import shipped
from faceage_core.tracking.scout import Outlook, Run, scouted_runs
from faceage_core.tracking.tracker import FaceTracker, Sighting

FILE_DELAY = 10.0  # seconds; a shorter track has one age throughout


class FrameFaces(NamedTuple):
    """A frame's number, its time in seconds, and its faces in the order of their tracks."""

    frame: int
    time: float
    faces: list[Face]


@dataclass(slots=True)
class _TrackedFace:
    track: int
    sighting: Sighting
    cut: CutFace
    estimates: tuple[Any, ...] = ()  # of each output


class _TrackedFrame(NamedTuple):
    number: int
    time: float
    faces: list[_TrackedFace]
    open_tracks: set[int]  # those that may still go on


class _AlreadyRun(FaceBatch):
    """One face, on which the tracker has run the shipped net."""

    def __init__(self, face: CutFace, estimates: Estimates) -> None:
        super().__init__([face])
        self._estimates = estimates

    def run(self, method: Callable[[Pixels], Any], framing: Framing) -> Any:
        is_shipped_net = method == shipped("net").estimate
        return self._estimates if is_shipped_net else super().run(method, framing)


class VideoAnalyzer:
    """Follows the faces in one video, whose frames are fed one by one.

    Parameters
    ----------
    delay : float
        Seconds by which results lag behind the frames. A result also rests on the frames in that
        time, which steadies a new track and fills in hidden faces. 0 suits live use.
    model, pose, trait, gaze, detector, min_size, min_score, bgr, workers
        As in `analyze`.

    Examples
    --------
    >>> from matplotlib.cbook import get_sample_data
    >>> photo = get_sample_data("grace_hopper.jpg", asfileobj=False)
    >>> analyzer = VideoAnalyzer()
    >>> for number in range(3):
    ...     results = analyzer.feed(photo, time=number / 30)
    >>> [track.frames for track in analyzer.tracks]
    [3]
    """

    def __init__(
        self,
        delay: float = 0.0,
        *,
        model: ModelSource = None,
        pose: ModelSource = None,
        trait: ModelSource = None,
        gaze: bool = True,
        detector: DetectorSource = None,
        min_size: float = MIN_SIZE,
        min_score: float = MIN_SCORE,
        bgr: bool = False,
        workers: int | None = None,
    ) -> None:
        self._delay = real_number("delay", delay, 0, 3600)
        self._bgr, self._workers = bgr, workers
        self._analyzer = Analyzer.for_models(Models(model, pose, trait, gaze))
        self._finder = Finder(detector, min_size, min_score)
        self._tracker = FaceTracker(self._finder)
        self._open_tracks: set[int] = set()
        self._waiting: deque[tuple[int, float]] = deque()
        self._fusions: dict[int, TrackFusion] = {}
        self._ended: list[Track] = []
        self._next_frame = 0

    @property
    def tracks(self) -> list[Track]:
        """The summary of each track so far."""
        running = [fusion.summary() for fusion in self._fusions.values()]
        return sorted([*self._ended, *running], key=lambda each: each.track)

    def feed(self, image: ImageSource, time: float, frame: int | None = None) -> list[FrameFaces]:
        """Take the next frame.

        Parameters
        ----------
        image : RGB array, or anything else that `analyze` takes
        time : float
            In seconds, after the last frame's.
        frame : int, optional
            Its number; by default, frames count from 0.

        Returns
        -------
        list of FrameFaces
            The results that are due. With no delay, that is this frame's alone.
        """
        number = self._next_frame if frame is None else frame
        with limit_workers(self._workers):
            tracked = self._track(Frame(number, time, read_rgb(image, self._bgr)))
            return self._fuse(self._estimate([tracked]))

    def finish(self) -> list[FrameFaces]:
        """End the video.

        Returns
        -------
        list of FrameFaces
            The results that the delay still held back.
        """
        return self._results_until(float("inf"))

    def read(self, path: str | os.PathLike[str]) -> Iterator[FrameFaces]:
        """Feed a whole file.

        Parameters
        ----------
        path : path-like

        Yields
        ------
        FrameFaces
            Every frame's. If the file is damaged, `BrokenVideo` is raised after the last one.
        """
        stages = (self._track_run, self._estimate, self._fuse)
        with closing(read_frames(path)) as file, error_held_back(file, BrokenVideo) as frames:
            for results in in_stages(scouted_runs(frames, self._finder), stages, self._workers):
                yield from results
            yield from self.finish()

    def _track_run(self, run: Run) -> list[_TrackedFrame]:
        return [self._track(frame, run.outlook) for frame in run.frames]

    def _track(self, frame: Frame, outlook: Outlook | None = None) -> _TrackedFrame:
        photo = Pyramid(frame.pixels)
        sightings = self._tracker.update(frame.time, photo, outlook)
        cut = cut_faces(photo, [each.face for each in sightings.values()], self._analyzer.framings)
        faces = list(map(_TrackedFace, sightings, sightings.values(), cut, strict=True))
        return _TrackedFrame(frame.number, frame.time, faces, set(self._tracker.trails))

    def _estimate(self, frames: list[_TrackedFrame]) -> list[_TrackedFrame]:
        """Fill in each face's estimates. The nets take the faces of all these frames together."""
        others = []
        for face in (face for frame in frames for face in frame.faces):
            if known := face.sighting.estimates:
                (face.estimates,) = self._analyzer.estimate(_AlreadyRun(face.cut, known))
            else:
                others.append(face)
        batch = FaceBatch([face.cut for face in others])
        for face, estimates in zip(others, self._analyzer.estimate(batch), strict=True):
            face.estimates = estimates
        return frames

    def _fuse(self, frames: list[_TrackedFrame]) -> list[FrameFaces]:
        """Add the faces to their tracks, and return the results that are then due."""
        results = []
        for number, time, faces, open_tracks in frames:
            for face in faces:
                if face.track not in self._fusions:
                    self._fusions[face.track] = TrackFusion(
                        face.track, self._analyzer, number, time
                    )
                self._fusions[face.track].add(number, time, face.sighting, face.estimates)
            self._next_frame, self._open_tracks = number + 1, open_tracks
            self._waiting.append((number, time))
            results += self._results_until(time - self._delay)
        return results

    def _results_until(self, latest: float) -> list[FrameFaces]:
        results = []
        while self._waiting and self._waiting[0][1] <= latest:
            frame, time = self._waiting.popleft()
            faces = [face for each in self._fusions.values() if (face := each.face_at(time))]
            results.append(FrameFaces(frame, time, faces))
            for number in self._fusions.keys() - self._open_tracks:
                if self._fusions[number].end <= time:
                    self._ended.append(self._fusions.pop(number).summary())
        return results


def analyze_video(
    path: str | os.PathLike[str], delay: float = FILE_DELAY, **options: Any
) -> Iterator[FrameFaces]:
    """Follow the faces in a video file.

    Parameters
    ----------
    path : path-like
    delay, **options
        As in `VideoAnalyzer`.

    Returns
    -------
    iterator of FrameFaces
        Each frame's number, time and faces.
    """
    return VideoAnalyzer(delay, **options).read(path)
