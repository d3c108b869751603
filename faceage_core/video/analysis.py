"""Frames in, and tracked faces out."""

import os
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from faceage_core._base.checks import real_number
from faceage_core.analyzer import Face, ModelSource, age_model, faces_of_crops, framing_of, readers
from faceage_core.faces.crops import cut_faces
from faceage_core.faces.locate import DetectorSource, Finder
from faceage_core.faces.squares import Pyramid
from faceage_core.faces.tracking import FaceTracker
from faceage_core.io.images import ImageSource, read_rgb
from faceage_core.io.video import BrokenVideo, read_frames
from faceage_core.models import MIN_SIZE
from faceage_core.video.fusion import Fusion, Track

FILE_DELAY = 10.0  # seconds; a shorter track has one age throughout


class FrameFaces(NamedTuple):
    frame: int
    time: float
    faces: list[Face]  # in the order of their tracks


class VideoAnalyzer:
    """Follows the faces in one video, whose frames are fed one by one.

    Parameters
    ----------
    delay : seconds by which results lag behind the frames. A result also rests on the frames in
        that time, which steadies a new track and fills in hidden faces. 0 suits live use.
    model, pose, trait, detector, min_size : as in `analyze`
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
    ) -> None:
        self._delay = real_number("delay", delay, 0, 3600)
        self._model, self._readers = age_model(model), readers(pose, trait)
        self._tracker = FaceTracker(Finder(detector, min_size))
        self._waiting: deque[tuple[int, float]] = deque()
        self._fusions: dict[int, Fusion] = {}
        self._ended: list[Track] = []
        self._next_frame = 0

    @property
    def tracks(self) -> list[Track]:
        """The summary of each track so far."""
        running = [fusion.summary() for fusion in self._fusions.values()]
        return sorted([*self._ended, *running], key=lambda each: each.track)

    def feed(self, image: ImageSource, time: float, frame: int | None = None) -> list[FrameFaces]:
        """Take the next frame and its time in seconds, and return the results that are due.

        With no delay, that is this frame's alone. Without `frame`, frames count from 0.
        """
        photo = Pyramid(read_rgb(image))
        found = self._tracker.update(time, photo)
        frame = self._next_frame if frame is None else frame
        self._next_frame = frame + 1
        crops = cut_faces(photo, list(found.values()), framing_of(self._model), any(self._readers))
        for number, crop, face in zip(
            found, crops, faces_of_crops(self._model, crops), strict=True
        ):
            if number not in self._fusions:
                self._fusions[number] = Fusion(number, frame, time, self._readers)
            self._fusions[number].add(frame, time, face, crop.view)
        self._waiting.append((frame, time))
        return self._results_until(time - self._delay)

    def finish(self) -> list[FrameFaces]:
        """Return the results that the delay still holds back."""
        return self._results_until(float("inf"))

    def read(self, path: str | os.PathLike[str]) -> Iterator[FrameFaces]:
        """Feed a whole file and yield every result. `BrokenVideo` comes after the last one."""
        try:
            for number, time, pixels in read_frames(path):
                yield from self.feed(pixels, time, number)
        except BrokenVideo:
            yield from self.finish()
            raise
        yield from self.finish()

    def _results_until(self, latest: float) -> list[FrameFaces]:
        results = []
        while self._waiting and self._waiting[0][1] <= latest:
            frame, time = self._waiting.popleft()
            faces = [face for each in self._fusions.values() if (face := each.face_at(time))]
            results.append(FrameFaces(frame, time, faces))
            for number in self._fusions.keys() - self._tracker.alive:
                if self._fusions[number].end <= time:
                    self._ended.append(self._fusions.pop(number).summary())
        return results


def analyze_video(path: str | os.PathLike[str], **options: Any) -> Iterator[FrameFaces]:
    """Yield the faces in each frame of a file. The options are those of `VideoAnalyzer`."""
    return VideoAnalyzer(options.pop("delay", FILE_DELAY), **options).read(path)
