"""Where the faces in a photo are: detected, or where the user says."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from faceage_core._base.checks import real_number
from faceage_core.faces import align
from faceage_core.faces.align import Box, EyePair
from faceage_core.faces.detect import Detection, Detector, finest_step
from faceage_core.faces.landmarks import Landmarker, Landmarks
from faceage_core.faces.squares import LANDMARK_VIEW, Pyramid, Square, halvings_for
from faceage_core.faces.verify import Verifier
from faceage_core.io.images import Pixels
from faceage_core.models import FAST_DETECTOR, LANDMARKS, MIN_SCORE, MIN_SIZE, VERIFIER

DetectorSource = str | os.PathLike[str] | Detector | None

_BEYOND_DOUBT = 0.88  # the detector is seldom wrong at this score
_SMALLEST_DOUBTED = 1.15  # of `min_size`; smaller doubtful boxes are many, and show too little
_LANDMARK_SCORE = 0.5  # below it, the landmark net's points mean nothing
_BOX_EYES = 0.4  # the eye distance, in the sides of a square as large as a user's box


@dataclass(frozen=True, slots=True)
class Located:
    """A face's place in a photo."""

    box: Box
    square: Square  # upright, and one eye distance wide
    eyes: EyePair | None  # None if the image is one aligned face
    score: float | None = None
    landmarks: Landmarks | None = None

    @property
    def eye_square(self) -> Square:
        """The square whose middle line runs from one eye to the other."""
        if self.eyes is None and self.landmarks:
            left, right = _eyes_to_align_by(self.landmarks, self.square)
        else:
            left, right = self.eyes or self.square.frontal_eyes()
        return Square((left + right) / 2, right - left)


@cache
def shipped_detector() -> Detector:
    return Detector(FAST_DETECTOR)


@cache
def shipped_verifier() -> Verifier:
    return Verifier(VERIFIER)


@cache
def shipped_landmarker() -> Landmarker:
    return Landmarker(LANDMARKS)


class Locator(ABC):
    """A way to tell where the faces in a photo are."""

    needs_colour = False
    halvings = 0  # of the photo, before it looks for faces

    @abstractmethod
    def locate(self, photo: Pyramid, with_landmarks: bool = True) -> list[Located]:
        """Return the faces. Without `with_landmarks`, those that would cost time are left out."""


class Finder(Locator):
    """Finds faces with the shipped detector, or another with YuNet's layout, and our landmarks."""

    needs_colour = True

    def __init__(
        self,
        detector: DetectorSource = None,
        min_size: float = MIN_SIZE,
        min_score: float = MIN_SCORE,
    ) -> None:
        self._min_size = real_number("min_size", min_size, 12, 10_000)
        self.halvings = halvings_for(finest_step(self._min_size))
        self._min_score = real_number("min_score", min_score, 0, 1)
        self._detector = Detector(detector) if isinstance(detector, str | os.PathLike) else detector

    def locate(self, photo: Pyramid, with_landmarks: bool = True) -> list[Located]:
        """Return the faces, the most prominent first."""
        faces = (self.confirm(photo, each) for each in self.detect(photo))
        return sorted(filter(None, faces), key=lambda face: -prominence(face.box, photo))

    def detect(self, photo: Pyramid) -> list[Detection]:
        """Return the likely faces, the surest first. A user's own detector has the last word."""
        if self._detector:
            return self._detector(photo, self._min_size, self._min_score)
        found = [
            each
            for each in shipped_detector()(photo, self._min_size, self._min_score**3)
            if each.score >= self._min_score or each.box[3] >= _SMALLEST_DOUBTED * self._min_size
        ]
        chances = {}
        if doubted := [each.box for each in found if each.score < _BEYOND_DOUBT]:
            answers = shipped_verifier()(photo, doubted, finest_step(self._min_size))
            chances = dict(zip(doubted, answers, strict=True))
        rescored = (
            each._replace(score=(each.score * chances.get(each.box, 1)) ** 0.25) for each in found
        )
        kept = (each for each in rescored if each.score >= self._min_score)
        return sorted(kept, key=lambda each: -each.score)

    def confirm(self, photo: Pyramid, detection: Detection) -> Located | None:
        """Return the detected face, if the landmark net sees one there too."""
        # The box holds where the anchors do not, as on a blurred face or one under a hat.
        for square in dict.fromkeys([detection.square, detection.upright_square]):
            face = face_near(photo, square, lambda _: detection.box, detection.score)
            if face and (face.score or 0) >= self._min_score:
                return face
        return None


class Aligned(Locator):
    """The image is one face, cropped as `align_face` crops it."""

    def locate(self, photo: Pyramid, with_landmarks: bool = True) -> list[Located]:
        square = Square.around_eyes(align.aligned_eyes(photo.pixels.shape))
        face = Located((0, 0, photo.width, photo.height), square, None)
        _refuse_blank(photo, square)
        return [_with_landmarks(face, photo) if with_landmarks else face]


class GivenEyes(Locator):
    """There is one face, with these eye centres."""

    def __init__(self, eyes: ArrayLike) -> None:
        self._eyes = eyes

    def locate(self, photo: Pyramid, with_landmarks: bool = True) -> list[Located]:
        eyes = align.check_eyes(self._eyes, photo.pixels.shape)
        face = Located(align.face_box(eyes), Square.around_eyes(eyes), eyes)
        _refuse_blank(photo, face.square)
        return [_with_landmarks(face, photo) if with_landmarks else face]


class GivenBoxes(Locator):
    """There is a face in each of these boxes, which are rows of x, y, width and height."""

    needs_colour = True

    def __init__(self, boxes: ArrayLike) -> None:
        rows = np.asarray(boxes, float)
        if rows.size and (rows.ndim > 2 or rows.shape[-1:] != (4,)):
            raise ValueError(
                f"boxes must be rows of x, y, width, height, not of shape {rows.shape}"
            )
        rows = rows.reshape(-1, 4)
        if not np.isfinite(rows).all() or (rows[:, 2:] < 4).any():
            raise ValueError("boxes must be finite, in pixels, and 4 or more wide and high")
        self._boxes: list[Box] = [(x, y, width, height) for x, y, width, height in rows.tolist()]

    def locate(self, photo: Pyramid, with_landmarks: bool = True) -> list[Located]:
        """Return one face for each box, in the boxes' order."""
        return [self._face_in(box, photo) for box in self._boxes]

    def _face_in(self, box: Box, photo: Pyramid) -> Located:
        if _is_empty(_clipped(box, photo)):
            raise ValueError(f"the box {box} lies outside the {photo.width} x {photo.height} image")
        x, y, width, height = box
        centre = complex(x + width / 2, y + height / 2)
        square = Square(centre, complex(_BOX_EYES * math.sqrt(width * height)))
        face = _with_landmarks(Located(box, square, square.frontal_eyes()), photo)
        if face.landmarks is None:
            return face
        return replace(face, eyes=_eyes_to_align_by(face.landmarks, face.square))


def choose_locator(
    *,
    aligned: bool = False,
    eyes: ArrayLike | None = None,
    boxes: ArrayLike | None = None,
    detector: DetectorSource = None,
    min_size: float = MIN_SIZE,
    min_score: float = MIN_SCORE,
) -> Locator:
    """Return the locator that these options of `analyze` stand for."""
    if aligned + sum(each is not None for each in (eyes, boxes, detector)) > 1:
        raise ValueError("give only one of aligned, eyes, boxes and detector")
    if eyes is not None:
        return GivenEyes(eyes)
    if boxes is not None:
        return GivenBoxes(boxes)
    return Aligned() if aligned else Finder(detector, min_size, min_score)


def face_near(
    photo: Pyramid, near: Square, box_at: Callable[[Square], Box], detector_score: float
) -> Located | None:
    """Return the face near a square one eye distance wide, if the landmark net sees one there."""
    landmarks = shipped_landmarker()(photo, near.times(LANDMARK_VIEW))
    square = Square.around(landmarks.anchors, 1)
    box = _clipped(box_at(square), photo)
    if landmarks.confidence < _LANDMARK_SCORE or _is_empty(box):
        return None
    eyes = _eyes_to_align_by(landmarks, square)
    return Located(box, square, eyes, detector_score * landmarks.confidence, landmarks)


def view_landmarks(view: Pixels) -> Landmarks:
    """Return the landmarks in a square that was cut out as the landmark net wants it."""
    return shipped_landmarker()(Pyramid(view), Square.filling(len(view)))


def prominence(box: Box, photo: Pyramid) -> float:
    """A face's size counts for about half in a corner of the photo."""
    x, y, width, height = box
    across, down = (x + width / 2) / photo.width - 0.5, (y + height / 2) / photo.height - 0.5
    return math.sqrt(width * height) * (1 - 0.7 * math.hypot(across, down))


def _with_landmarks(face: Located, photo: Pyramid) -> Located:
    """Add landmarks to a face whose place the user gave, unless the net sees no face there."""
    square = face.square
    for _ in range(2):  # the given framing may be far from ours
        landmarks = shipped_landmarker()(photo, square.times(LANDMARK_VIEW))
        square = Square.around(landmarks.anchors, 1)
    if landmarks.confidence < _LANDMARK_SCORE:
        return face
    return replace(face, square=square, landmarks=landmarks)


def _refuse_blank(photo: Pyramid, square: Square) -> None:
    face = photo.cut(square.times(2.5), 16)
    if (face == face[0, 0]).all():
        raise ValueError("the face is blank")


def _eyes_to_align_by(landmarks: Landmarks, square: Square) -> EyePair:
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


def _is_empty(box: Box) -> bool:
    _, _, width, height = box
    return not (width > 0 and height > 0)
