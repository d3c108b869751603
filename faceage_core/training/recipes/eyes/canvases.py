"""The surroundings of each training face's eyes, with the outlines of its lids.

Places on a canvas are in eye distances from between the eyes, rightwards and downwards.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces import mesh
from faceage_core.faces.angles import head_axes
from faceage_core.faces.locate import Located, face_near
from faceage_core.faces.squares import Pyramid, as_complex
from faceage_core.io.images import read_rgb
from faceage_core.io.outputs import written_whole
from faceage_core.training.recipes.eyes import columbia
from faceage_core.training.recipes.labelling import TaughtPhoto

SHAPE = (88, 200)
PIXELS_APART = 96  # from eye to eye

_MOST_PORTRAITS = {
    **{"all-age-faces": 6_000, "utkface": 10_000, "fairface": 10_000, "fairface-heads": 540},
    **{"appa-real": 4_200, "genki": 3_000, "london": 1_020, "pointing04": 1_900},
}
_LEAST_APART = 30  # pixels
_EYES = np.array([mesh.LEFT_EYE, mesh.RIGHT_EYE])
_IRISES = np.array([mesh.LEFT_IRIS, mesh.RIGHT_IRIS])


class Canvases(NamedTuple):
    """Arrays with a row for each face. An axis of two holds the image's left eye first."""

    pixels: NDArray[np.uint8]  # (N, 88, 200), grey
    outlines: NDArray[np.complex64]  # (N, 2, 16), in the order of `mesh.LEFT_EYE`
    irises: NDArray[np.complex64]  # (N, 2, 5)
    true_apart: NDArray[np.float32]  # the eye distance in space, which turning does not shorten
    nose: NDArray[np.complex64]  # the x and y of the head's direction
    side: NDArray[np.complex64]  # from eye to eye, in the photo's pixels
    path: NDArray[np.str_]

    @classmethod
    def cached(cls, path: Path, rows: Iterable[Self]) -> Self:
        """Stack single faces, unless an earlier run has saved them."""
        if not path.exists():
            columns = dict(zip(cls._fields, map(np.array, zip(*rows, strict=True)), strict=True))
            with written_whole(path) as partial:
                np.savez(partial, allow_pickle=False, **columns)
        with np.load(path) as arrays:
            return cls(**arrays)

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        return type(self)(**{name: column[rows] for name, column in self._asdict().items()})


def of_strips(strips: Sequence[columbia.Strip]) -> Iterator[Canvases]:
    """Yield each of Columbia's strips, with our own landmarks."""
    for strip in strips:
        photo = Pyramid(columbia.padded(strip)[0])
        if (face := columbia.locate(photo)).landmarks:
            yield _canvas(strip.path, photo, face, face.landmarks.points)


def of_portraits(taught: Sequence[TaughtPhoto]) -> Iterator[Canvases]:
    """Yield portraits as our landmark net frames them, with MediaPipe's finer lids and irises."""
    rng = np.random.default_rng(0)
    for name, most in _MOST_PORTRAITS.items():
        own = [each for each in taught if each.photo.set == name]
        own = [each for each in own if each.sure_faces[0].mesh is not None]
        for row in rng.permutation(len(own))[:most]:
            path, known = own[row].photo.path, own[row].sure_faces[0]
            photo = Pyramid(read_rgb(path))
            face = face_near(photo, known.square(1), lambda _: (0, 0, 1, 1), 1)
            if face and known.mesh is not None and abs(face.eye_square.side) >= _LEAST_APART:
                yield _canvas(path, photo, face, known.mesh)


def _canvas(path: Path, photo: Pyramid, face: Located, points: NDArray[np.float32]) -> Canvases:
    assert face.landmarks
    square, (rows, columns) = face.eye_square, SHAPE
    pixels = photo.cut(square.times(columns / PIXELS_APART), columns, rows=rows)
    left, right = points[_EYES].mean(axis=1)
    nose, _ = as_complex(head_axes(face.landmarks.angles))
    return Canvases(
        pixels=np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8),
        outlines=np.asarray(square.from_photo(as_complex(points[_EYES])), np.complex64),
        irises=np.asarray(square.from_photo(as_complex(points[_IRISES])), np.complex64),
        true_apart=np.asarray(np.linalg.norm(right - left) / abs(square.side), np.float32),
        nose=np.asarray(nose * abs(square.side) / square.side, np.complex64),
        side=np.asarray(square.side, np.complex64),
        path=np.asarray(str(path)),
    )
