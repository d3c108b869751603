"""Following faces through a video.

A face's landmarks are found again from where they were. The detector runs now and then, for new
faces and to confirm the old ones, and on every frame while a face is missing.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.align import Box
from faceage_core.faces.detect import Detection
from faceage_core.faces.landmarks import Landmarks
from faceage_core.faces.locate import Finder, Located, face_near, prominence
from faceage_core.faces.squares import Pyramid, Square
from faceage_core.io.images import Pixels
from faceage_core.models import MIN_SIZE

_PATIENCE = 2.0  # seconds for which a hidden face keeps its track
_UNCONFIRMED = 1.0  # seconds for which landmarks alone may hold a face
_SURE, _PROOF = 0.9, 3  # a face with a lower score gets its number after this many frames in a row
_SAME_PLACE = 0.8  # eye distances
_REACH, _SPEED = 2.0, 3.0  # eye distances, and those a second, that a hidden face may move
_GROWTH = 1.6  # the factor by which its size may change
_LIKENESS = 0.5  # of colours, below which a face is someone else's
_SMALLEST_OF_ONE = 1 / 12  # of the frame's height


@dataclass(slots=True)
class _Track:
    face: Located
    seen: float
    confirmed: float
    colours: NDArray[np.float32]
    corner: complex  # of the box, from the square's centre, in eye distances
    size: complex  # of the box, likewise
    score: float  # of its last detection
    velocity: complex = 0j
    sightings: int = 1
    number: int | None = None

    def expected(self, time: float) -> Square:
        centre, side = self.face.square
        return Square(centre + self.velocity * min(time - self.seen, 0.5), side)

    def box_at(self, square: Square) -> Box:
        corner, size = square.centre + self.corner * abs(square.side), self.size * abs(square.side)
        return corner.real, corner.imag, size.real, size.imag


class FaceTracker:
    """Numbers each face from 0, and keeps its number while it stays in view or is briefly hidden.

    Parameters
    ----------
    finder : detects faces
    interval : seconds between looks for new faces while all known ones are in view
    """

    def __init__(self, finder: Finder, interval: float = 0.1) -> None:
        self._finder, self._interval = finder, interval
        self._tracks: list[_Track] = []
        self._numbers = count()
        self._time = self._looked = -math.inf

    @property
    def alive(self) -> set[int]:
        return {track.number for track in self._tracks if track.number is not None}

    def update(self, time: float, frame: Pyramid) -> dict[int, Located]:
        """Return the faces in the next frame by their tracks' numbers."""
        if not self._time < time < math.inf:
            raise ValueError(f"each frame's time must be after the last one's, but {time} is not")
        before, self._time = self._time, time
        self._tracks = [
            each
            for each in self._tracks
            if each.seen == before or time - each.seen <= _PATIENCE * (each.number is not None)
        ]
        for track in self._tracks:
            if track.seen == before:
                self._follow(track, frame)
        is_due = time - self._looked > 0.99 * self._interval
        if is_due or not self._tracks or len(self._visible()) < len(self._tracks):
            self._looked = time
            self._take_in(self._finder.detect(frame), frame)
        for track in self._visible():
            if track.number is None and (
                track.sightings >= _PROOF or (track.face.score or 0) >= _SURE
            ):
                track.number = next(self._numbers)
        return {each.number: each.face for each in self._visible() if each.number is not None}

    def _visible(self) -> list[_Track]:
        return [track for track in self._tracks if track.seen == self._time]

    def _visible_at(self, square: Square) -> _Track | None:
        near = (each for each in self._visible() if _apart(each.face.square, square) < _SAME_PLACE)
        return next(near, None)

    def _follow(self, track: _Track, frame: Pyramid) -> None:
        if self._looked - track.confirmed > _UNCONFIRMED:
            return
        face = face_near(frame, track.expected(self._time), track.box_at, track.score)
        if face and not self._visible_at(face.square):
            self._continue(track, face, _colours(frame, face))

    def _continue(self, track: _Track, face: Located, colours: NDArray[np.float32]) -> bool:
        if colours @ track.colours < _LIKENESS:
            return False
        velocity = (face.square.centre - track.face.square.centre) / (self._time - track.seen)
        track.velocity = (track.velocity + velocity) / 2
        track.face, track.seen, track.sightings = face, self._time, track.sightings + 1
        track.colours = _unit(3 * track.colours + colours)
        return True

    def _take_in(self, detections: list[Detection], frame: Pyramid) -> None:
        strangers = []
        for detection in detections:
            if track := self._visible_at(Square.around(detection.anchors, 1)):
                self._confirm(track, detection)
            elif (face := self._finder.confirm(frame, detection)) and not self._visible_at(
                face.square
            ):
                strangers.append((face, detection, _colours(frame, face)))
        strangers.sort(key=lambda each: -prominence(each[0].box, frame))

        hidden = [track for track in self._tracks if track.seen < self._time]
        pairs = [
            (self._strangeness(track, face) - colours @ track.colours, index, track)
            for index, (face, _, colours) in enumerate(strangers)
            for track in hidden
            if self._strangeness(track, face) < 1
        ]
        known = set()
        for _, index, track in sorted(pairs, key=lambda pair: pair[0]):
            face, detection, colours = strangers[index]
            if (
                index not in known
                and track.seen < self._time
                and self._continue(track, face, colours)
            ):
                self._confirm(track, detection)
                known.add(index)
        for index, (face, detection, colours) in enumerate(strangers):
            if index not in known and not self._visible_at(face.square):
                shape = (*_relative(detection.box, face.square), detection.score)
                self._tracks.append(_Track(face, self._time, self._time, colours, *shape))

    def _confirm(self, track: _Track, detection: Detection) -> None:
        corner, size = _relative(detection.box, track.face.square)
        track.corner += (corner - track.corner) / 4
        track.size += (size - track.size) / 4
        track.confirmed, track.score = self._time, detection.score

    def _strangeness(self, track: _Track, face: Located) -> float:
        """Return under one if a hidden face can have come to this place and size."""
        places = (track.face.square, track.expected(self._time))
        distance = min(_apart(each, face.square) for each in places)
        growth = abs(math.log(abs(face.square.side / track.face.square.side), _GROWTH))
        return max(distance / (_REACH + _SPEED * (self._time - track.seen)), growth)


def follow_face(
    frames: Iterable[tuple[float, Pixels]],
) -> Iterator[tuple[float, Pyramid, Landmarks | None]]:
    """Yield each frame with the landmarks of one face: the most prominent, while it is in view."""
    tracker, number = None, None
    for time, pixels in frames:
        frame = Pyramid(pixels)
        min_size = max(_SMALLEST_OF_ONE * frame.height, MIN_SIZE)
        tracker = tracker or FaceTracker(Finder(min_size=min_size), interval=0.5)
        faces = tracker.update(time, frame)
        if number not in faces:
            number = max(faces, key=lambda each: prominence(faces[each].box, frame), default=None)
        yield time, frame, faces[number].landmarks if number in faces else None


def _apart(first: Square, second: Square) -> float:
    return abs(first.centre - second.centre) / max(abs(first.side), abs(second.side))


def _relative(box: Box, square: Square) -> tuple[complex, complex]:
    return (complex(*box[:2]) - square.centre) / abs(square.side), complex(*box[2:]) / abs(
        square.side
    )


def _colours(frame: Pyramid, face: Located) -> NDArray[np.float32]:
    """Describe a head's upper and lower half, as a vector of length one."""
    head = cv2.cvtColor(frame.cut(face.square.times(3), 32), cv2.COLOR_RGB2YCrCb)
    ranges = [0, 256, 80, 192, 64, 176]
    halves = [
        cv2.calcHist([half], [0, 1, 2], None, [8, 10, 10], ranges) for half in np.split(head, 2)
    ]
    return _unit(np.sqrt(np.ravel(halves)))


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vector / (np.linalg.norm(vector) or 1))
