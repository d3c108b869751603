"""Model-labelled boxes and meshes for the training photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from faceage_core.faces.mesh import ANCHORS
from faceage_core.faces.squares import EYES_APART, Square, as_complex
from faceage_core.training.recipes import teachers
from faceage_core.training.recipes.sets import Photo

NO_ANCHORS = np.full((5, 2), np.nan, np.float32)

# YuNet's scores. What lies between them is neither a face nor background.
_POSSIBLE, _SURE = 0.45, 0.8
_CLEAR = 0.7  # a portrait below this is left out
_SMALLEST_SCENE = 100  # pixels
_MOST_DISAGREEMENT = 0.15  # between the teachers' points, in face heights
_SMALLEST_FOR_A_MESH = 40  # pixels


@dataclass(slots=True)
class TaughtFace:
    score: float
    centre: complex
    size: complex  # width + i height
    anchors: NDArray[np.float32]  # (5, 2): eyes, nose tip and lip corners
    sure: bool = False
    mesh: NDArray[np.float32] | None = None  # MediaPipe's (478, 3)

    @property
    def has_anchors(self) -> bool:
        return bool(np.isfinite(self.anchors[0, 0]))

    def square(self, view: float) -> Square:
        """Frame the face upright, `view` eye distances wide."""
        if not self.has_anchors:
            return Square(self.centre, complex(view * EYES_APART * self.size.imag))
        return Square.around(as_complex(self.anchors), view)

    def is_same_as(self, other: "TaughtFace") -> bool:
        smaller, larger = sorted([abs(self.size), abs(other.size)])
        return abs(self.centre - other.centre) < 0.4 * larger and larger < 2.3 * smaller

    def ear(self) -> Square | None:
        """Frame the ear of a head that is turned far enough to show it apart from the face."""
        frame = self.square(1)
        turn = frame.from_photo(as_complex(self.anchors))[2].real
        if not abs(turn) > 0.36:
            return None
        return Square(
            frame.centre - frame.side * complex(1.75 * np.sign(turn), 0.1), 1.9 * frame.side
        )


class TaughtPhoto(NamedTuple):
    photo: Photo
    faces: list[TaughtFace]

    @property
    def sure_faces(self) -> list[TaughtFace]:
        return [face for face in self.faces if face.sure]


def label_faces(photos: Sequence[Photo], work: Path) -> list[TaughtPhoto]:
    """Find the faces in each photo. In a portrait, only the most prominent is sure."""
    taught = [TaughtPhoto(photo, []) for photo in photos]
    for part, rows in enumerate(teachers.ask("yunet", [_view(p) for p in photos], work)):
        for row in rows:
            corner, size = complex(*row[2:4]), complex(*row[4:6])
            face = TaughtFace(float(row[1]), corner + size / 2, size, row[6:].reshape(5, 2))
            taught[part * teachers.JOBS_A_PART + int(row[0])].faces.append(face)
    for photo, faces in taught:
        if photo.is_scene:
            for face in faces:
                face.sure = face.score >= _SURE
            _add_authors_boxes(photo, faces)
        elif photo.boxes:  # in a head that points straight up or down, YuNet finds the neck
            faces[:] = [replace(face, score=1, sure=True) for face in _authors_faces(photo)]
        elif faces:
            _main_face(photo, faces).sure = True
        faces[:] = [face for face in faces if face.sure or face.score >= _POSSIBLE]
    _add_meshes(taught, work)
    return [each for each in taught if _is_usable(each)]


def with_hard_faces(taught: Sequence[TaughtPhoto]) -> list[TaughtPhoto]:
    """Count as sure the scenes' faces that YuNet doubts a little: blurred, hidden or turned."""
    return [
        TaughtPhoto(
            photo, [replace(face, sure=face.sure or face.score >= _CLEAR) for face in faces]
        )
        if photo.is_scene
        else TaughtPhoto(photo, faces)
        for photo, faces in taught
    ]


def _main_face(photo: Photo, faces: list[TaughtFace]) -> TaughtFace:
    """Choose the face that a portrait's labels describe: a clear, large one in the middle."""
    width, height = _size(photo)

    def prominence(face: TaughtFace) -> float:
        offset = abs(face.centre - complex(width, height) / 2) / max(width, height)
        return face.score**2 * face.size.imag * (1 - offset)

    return max(faces, key=prominence)


def _is_usable(taught: TaughtPhoto) -> bool:
    if taught.photo.is_scene:
        return min(_size(taught.photo)) >= _SMALLEST_SCENE
    return any(face.score >= _CLEAR for face in taught.sure_faces)


def _authors_faces(photo: Photo) -> Iterator[TaughtFace]:
    photo_size = _size(photo) if photo.boxes else ()
    for box in photo.boxes:
        centre, size = (complex(*np.multiply(pair, photo_size)) for pair in (box[:2], box[2:]))
        is_whole = 0.6 < size.real / size.imag < 1.25  # other boxes hold a sliver of a face
        yield TaughtFace(_POSSIBLE, centre, size, NO_ANCHORS, sure=is_whole)


def _add_authors_boxes(photo: Photo, faces: list[TaughtFace]) -> None:
    """Confirm the faces that a set's authors marked, and add those that YuNet missed."""
    for marked in _authors_faces(photo):
        centre, size = marked.centre, marked.size
        same = [face for face in faces if abs(face.centre - centre) < 0.3 * size.imag]
        for face in same:
            face.sure |= face.score >= _POSSIBLE and 0.6 < face.size.imag / size.imag < 1.5
        if not any(face.sure for face in same):
            faces.append(marked)


def _view(photo: Photo) -> tuple[str, int, int]:
    """Choose the size and border at which YuNet sees the photo's faces best."""
    if photo.is_scene:
        return str(photo.path), min(max(_size(photo)), 900), 16
    return (str(photo.path), 96, 16) if photo.is_tight else (str(photo.path), 192, 0)


def _size(photo: Photo) -> tuple[int, int]:
    with Image.open(photo.path) as image:
        return image.size


def _add_meshes(taught: Sequence[TaughtPhoto], work: Path) -> None:
    large, jobs = [], []
    for photo, faces in taught:
        for face in faces:
            if (
                face.sure
                and face.has_anchors
                and (face.size.imag >= _SMALLEST_FOR_A_MESH or photo.set == "fer")
            ):
                side = 1.8 * max(face.size.real, face.size.imag)
                large.append(face)
                jobs.append(
                    (
                        str(photo.path),
                        face.centre.real - side / 2,
                        face.centre.imag - side / 2,
                        side,
                    )
                )
    for face, mesh in zip(
        large, np.concatenate(teachers.ask("mediapipe", jobs, work)), strict=True
    ):
        anchors = mesh[list(ANCHORS), :2]
        disagreement = np.linalg.norm(anchors - face.anchors, axis=1).mean() / face.size.imag
        if disagreement < _MOST_DISAGREEMENT:  # false for NaN too
            face.mesh, face.anchors = mesh, anchors
