"""The faces in a photo: detected, or where the user says that one is."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from faceage_core._base.checks import real_number
from faceage_core.faces.align import Box, Eyes
from faceage_core.faces.detect import Detection, Detector
from faceage_core.faces.landmarks import Landmarker, Landmarks
from faceage_core.faces.squares import LANDMARK_VIEW, Pyramid, Square
from faceage_core.io.images import Pixels
from faceage_core.models import DETECTOR, LANDMARKS, MIN_SIZE

DetectorSource = str | os.PathLike[str] | Detector | None

_DETECTOR_SCORE, LANDMARK_SCORE = 0.65, 0.5


@dataclass(frozen=True, slots=True)
class Located:
    box: Box
    square: Square  # one eye distance wide
    eyes: Eyes | None  # None if the image is one aligned face
    score: float | None = None
    landmarks: Landmarks | None = None


@cache
def shipped_detector() -> Detector:
    return Detector(DETECTOR)


@cache
def shipped_landmarker() -> Landmarker:
    return Landmarker(LANDMARKS)


class Finder:
    """Finds faces with the shipped detector, or another with YuNet's layout, and our landmarks."""

    def __init__(self, detector: DetectorSource = None, min_size: float = MIN_SIZE) -> None:
        self._min_size = real_number("min_size", min_size, 12, 10_000)
        self._detector = Detector(detector) if isinstance(detector, str | os.PathLike) else detector

    def __call__(self, photo: Pyramid, workers: int | None = None) -> list[Located]:
        """Return the faces, the most prominent first."""
        faces = (self.confirm(photo, each) for each in self.detect(photo, workers))
        return sorted(filter(None, faces), key=lambda face: -prominence(face.box, photo))

    def detect(self, photo: Pyramid, workers: int | None = None) -> list[Detection]:
        detector = self._detector or shipped_detector()
        return detector(photo, self._min_size, _DETECTOR_SCORE, workers)

    def confirm(self, photo: Pyramid, detection: Detection) -> Located | None:
        score, box, anchors = detection
        return located(photo, Square.around(anchors, 1), lambda _: box, score)


def located(
    photo: Pyramid, near: Square, box_at: Callable[[Square], Box], score: float
) -> Located | None:
    """Return the face near a square one eye distance wide, if the landmark net sees one there."""
    landmarks = shipped_landmarker()(photo, near.times(LANDMARK_VIEW))
    square = Square.around(landmarks.anchors, 1)
    box = _clipped(box_at(square), photo)
    if landmarks.confidence < LANDMARK_SCORE or not min(box[2:]) > 0:
        return None
    eyes = _eyes_to_align_by(landmarks, square)
    return Located(box, square, eyes, score * landmarks.confidence, landmarks)


def view_landmarks(view: Pixels) -> Landmarks:
    """Return the landmarks in a square that was cut out as the landmark net wants it."""
    return shipped_landmarker()(Pyramid(view), Square((len(view) - 1) * (0.5 + 0.5j), len(view)))


def with_landmarks(face: Located, photo: Pyramid) -> Located:
    """Add landmarks to a face whose place the user gave, unless the net sees no face there."""
    square = face.square
    for _ in range(2):  # the given framing may be far from ours
        landmarks = shipped_landmarker()(photo, square.times(LANDMARK_VIEW))
        square = Square.around(landmarks.anchors, 1)
    if landmarks.confidence < LANDMARK_SCORE:
        return face
    return replace(face, square=square, landmarks=landmarks)


def _eyes_to_align_by(landmarks: Landmarks, square: Square) -> Eyes:
    """Return the eyes, moved apart if a turned head brings them close together."""
    left, right = landmarks.anchors[:2].tolist()
    if abs(right - left) > 0.8 * abs(square.side):
        return left, right
    return (left + right) / 2 - 0.4 * square.side, (left + right) / 2 + 0.4 * square.side


def _clipped(box: Box, photo: Pyramid) -> Box:
    x, y, width, height = box
    left, right = (min(max(edge, 0.0), photo.width) for edge in (x, x + width))
    top, bottom = (min(max(edge, 0.0), photo.height) for edge in (y, y + height))
    return left, top, right - left, bottom - top


def prominence(box: Box, photo: Pyramid) -> float:
    """A face's size counts for about half in a corner of the photo."""
    x, y, width, height = box
    across, down = (x + width / 2) / photo.width - 0.5, (y + height / 2) / photo.height - 0.5
    return math.sqrt(width * height) * (1 - 0.7 * math.hypot(across, down))
