"""Frames in, and tracked faces out."""

import os
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from faceage_core._base.checks import real_number
from faceage_core._base.threads import limit_workers
from faceage_core.analysis.analyzer import Analyzer
from faceage_core.analysis.face import Face, Track
from faceage_core.analysis.models import Models, ModelSource
from faceage_core.analysis.outputs.base import FaceBatch
from faceage_core.analysis.tracks import TrackFusion
from faceage_core.faces.crops import cut_faces
from faceage_core.faces.locate import DetectorSource, Finder
from faceage_core.faces.squares import Pyramid
from faceage_core.io.images import ImageSource, read_rgb
from faceage_core.io.video import BrokenVideo, read_frames
from faceage_core.models import MIN_SCORE, MIN_SIZE
from faceage_core.tracking.tracker import FaceTracker

FILE_DELAY = 10.0  # seconds; a shorter track has one age throughout


class FrameFaces(NamedTuple):
    """A frame's number, its time in seconds, and its faces in the order of their tracks."""

    frame: int
    time: float
    faces: list[Face]


class VideoAnalyzer:
    """Follows the faces in one video, whose frames are fed one by one.

    Parameters
    ----------
    delay : float
        Seconds by which results lag behind the frames. A result also rests on the frames in that
        time, which steadies a new track and fills in hidden faces. 0 suits live use.
    model, pose, trait, detector, min_size, min_score, bgr, workers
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
        detector: DetectorSource = None,
        min_size: float = MIN_SIZE,
        min_score: float = MIN_SCORE,
        bgr: bool = False,
        workers: int | None = None,
    ) -> None:
        self._delay = real_number("delay", delay, 0, 3600)
        self._bgr, self._workers = bgr, workers
        self._analyzer = Analyzer.for_models(Models(model, pose, trait))
        self._tracker = FaceTracker(Finder(detector, min_size, min_score))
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
        return self._feed(Pyramid(read_rgb(image, self._bgr)), time, frame)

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
        try:
            for number, time, pixels in read_frames(path):
                yield from self._feed(Pyramid(pixels), time, number)
        except BrokenVideo:
            yield from self.finish()
            raise
        yield from self.finish()

    def _feed(self, photo: Pyramid, time: float, frame: int | None) -> list[FrameFaces]:
        frame = self._next_frame if frame is None else frame
        with limit_workers(self._workers):
            found = self._tracker.update(time, photo)
            batch = FaceBatch(
                cut_faces(photo, [each.face for each in found.values()], self._analyzer.framings)
            )
            estimates = self._analyzer.estimate(batch)
        for (number, sighting), own in zip(found.items(), estimates, strict=True):
            if number not in self._fusions:
                self._fusions[number] = TrackFusion(number, self._analyzer, frame, time)
            self._fusions[number].add(frame, time, sighting, own)
        self._next_frame = frame + 1
        self._waiting.append((frame, time))
        return self._results_until(time - self._delay)

    def _results_until(self, latest: float) -> list[FrameFaces]:
        results = []
        while self._waiting and self._waiting[0][1] <= latest:
            frame, time = self._waiting.popleft()
            faces = [face for each in self._fusions.values() if (face := each.face_at(time))]
            results.append(FrameFaces(frame, time, faces))
            for number in self._fusions.keys() - self._tracker.trails.keys():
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
