"""The detector's training pictures: a view of a scene, with portraits pasted in."""

import cmath
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.squares import Points, Pyramid, Square, as_complex
from faceage_core.io.images import Pixels, read_rgb
from faceage_core.training import augment
from faceage_core.training.recipes.labelling import TaughtFace, TaughtPhoto
from faceage_core.training.recipes.sets import Photo

SIDE = 192
SMALLEST, LARGEST = 12, 150  # faces' heights
# How often a portrait comes from each set. Those that show the whole head count for more.
_PORTRAIT_SHARES = {
    "fairface": 0.42,
    "utkface": 0.16,
    "all-age-faces": 0.2,
    "pointing04": 0.15,
    "london": 0.07,
}


class Placed(NamedTuple):
    centre: complex
    size: complex  # width + i height
    anchors: Points
    sure: bool


def pyramid(photo: Photo) -> Pyramid:
    return _scene_pyramid(photo) if photo.is_scene else Pyramid(read_rgb(photo.path))


@cache
def _scene_pyramid(photo: Photo) -> Pyramid:
    return Pyramid(read_rgb(photo.path))


def random_square(photo: Photo, rng: np.random.Generator, least: float, most: float) -> Square:
    """Choose a square anywhere in a photo, with a side between these shares of the photo's."""
    whole = pyramid(photo)
    side = min(whole.width, whole.height) * augment.log_uniform(rng, least, most)
    centre = complex(*rng.uniform(0.05, 0.95, 2) * (whole.width, whole.height))
    return Square(centre, side * _turn(rng))


class Mosaics:
    def __init__(self, taught: Sequence[TaughtPhoto]) -> None:
        scenes = [each for each in taught if each.photo.is_scene]
        # OSIE's scenes differ most from each other, so they give the best non-faces.
        self.scenes = scenes + 5 * [each for each in scenes if each.photo.set == "osie"]
        self.peopled = [each for each in scenes if each.sure_faces]
        self.empty = [each for each in scenes if not each.faces]
        self.portraits = [
            [each for each in taught if each.photo.set == name] for name in _PORTRAIT_SHARES
        ]
        self.hard: list[tuple[TaughtPhoto, Square]] = []  # where the net saw a face by mistake

    def draw(self, rng: np.random.Generator) -> tuple[Pixels, list[Placed], TaughtPhoto, Square]:
        """Return RGB pixels, their faces, and the photo and square behind them."""
        taught, square = self._background(rng)
        border = cv2.BORDER_CONSTANT if rng.random() < 0.6 else cv2.BORDER_REPLICATE
        canvas = pyramid(taught.photo).cut(square, SIDE, border)
        faces = [_place(face, square, SIDE) for face in taught.faces]
        if rng.random() < 0.5:
            self._paste_scenery(canvas, faces, rng)
        for _ in range(rng.choice([0, 2, 4, 7])):
            self._paste_portrait(canvas, faces, rng)
        canvas = augment.degrade(augment.recolour(canvas, rng), rng, most_shrink=1.6)
        if rng.random() < 0.5:
            canvas, faces = canvas[:, ::-1], [_mirrored(face) for face in faces]
        return canvas, faces, taught, square

    def _background(self, rng: np.random.Generator) -> tuple[TaughtPhoto, Square]:
        kind = rng.random()
        if kind < 0.15 and self.hard:
            taught, square = self.hard[rng.integers(len(self.hard))]
            return taught, augment.jitter(square, rng, shift=0.12, zoom=0.15, turn=6)
        if kind < 0.48:
            taught = self.scenes[rng.integers(len(self.scenes))]
            return taught, random_square(taught.photo, rng, 0.15, 1.15)
        if kind < 0.72:
            taught = self.peopled[rng.integers(len(self.peopled))]
        else:
            taught = self._portrait(rng)
        face = taught.sure_faces[rng.integers(len(taught.sure_faces))]
        height = augment.log_uniform(rng, SMALLEST, LARGEST)
        if not taught.photo.is_scene and rng.random() < 0.15:  # part of a face is no face
            height = rng.uniform(2, 5) * LARGEST
        height = min(height, 5 * face.size.imag)
        side = face.size.imag * SIDE / height * _turn(rng)
        shift = complex(*rng.uniform(-0.4, 0.4, 2)) * max(1 - height / 300, height / 400)
        return taught, Square(face.centre + side * shift, side)

    def _portrait(self, rng: np.random.Generator) -> TaughtPhoto:
        portraits = self.portraits[rng.choice(len(self.portraits), p=[*_PORTRAIT_SHARES.values()])]
        return portraits[int(rng.integers(len(portraits)))]

    def _paste_portrait(
        self, canvas: Pixels, faces: list[Placed], rng: np.random.Generator
    ) -> None:
        taught = self._portrait(rng)
        margin = rng.uniform(1.05, 1.3) if taught.photo.is_tight else rng.uniform(1.3, 2)
        size = round(augment.log_uniform(rng, SMALLEST, 0.6 * LARGEST) * margin)
        if (corner := _free_corner(faces, size, rng)) is None:
            return
        (main,) = taught.sure_faces
        square = Square(main.centre, margin * main.size.imag * _turn(rng))
        square = augment.jitter(square, rng, shift=0.03, zoom=0, turn=0)
        _blend(canvas, pyramid(taught.photo).cut(square, size), corner, rng)
        placed = (_place(face, square, size, corner) for face in taught.faces)
        middle = corner + size * (0.5 + 0.5j)
        faces += [face for face in placed if abs(face.centre - middle) < size / 2]

    def _paste_scenery(self, canvas: Pixels, faces: list[Placed], rng: np.random.Generator) -> None:
        """Paste patches with no face, so that a pasted edge says nothing."""
        for _ in range(2):
            size = round(augment.log_uniform(rng, 1.3 * SMALLEST, 0.6 * LARGEST))
            if (corner := _free_corner(faces, size, rng)) is not None:
                photo = self.empty[rng.integers(len(self.empty))].photo
                _blend(
                    canvas,
                    pyramid(photo).cut(random_square(photo, rng, 0.1, 0.6), size),
                    corner,
                    rng,
                )


def _turn(rng: np.random.Generator) -> complex:
    return cmath.exp(
        1j * math.radians(rng.normal(0, 8) if rng.random() < 0.75 else rng.uniform(-55, 55))
    )


def _place(face: TaughtFace, square: Square, size: int, corner: complex = 0) -> Placed:
    points = square.from_photo(np.append(as_complex(face.anchors), face.centre))
    points = (points + 0.5 + 0.5j) * size - 0.5 - 0.5j + corner
    return Placed(points[5], face.size * size / abs(square.side), points[:5], face.sure)


def _mirrored(face: Placed) -> Placed:
    anchors = SIDE - 1 - face.anchors[[1, 0, 2, 4, 3]].conj()
    return face._replace(centre=SIDE - 1 - face.centre.conjugate(), anchors=anchors)


def _free_corner(faces: list[Placed], size: int, rng: np.random.Generator) -> complex | None:
    """Find a place for a patch that covers no face."""
    for x, y in rng.integers(SIDE - size + 1, size=(4, 2)).tolist():
        gaps = ((face.centre - complex(x + size / 2, y + size / 2), face.size) for face in faces)
        if all(
            2 * abs(gap.real) > size + box.real or 2 * abs(gap.imag) > size + box.imag
            for gap, box in gaps
        ):
            return complex(x, y)
    return None


def _blend(canvas: Pixels, patch: Pixels, corner: complex, rng: np.random.Generator) -> None:
    size, left, top = len(patch), int(corner.real), int(corner.imag)
    under = canvas[top : top + size, left : left + size]
    if rng.random() < 0.3:
        under[:] = patch
    else:
        under[:] = cv2.blendLinear(patch, under, _oval(size), 1 - _oval(size))


@cache
def _oval(size: int) -> NDArray[np.float32]:
    offsets = np.abs(np.linspace(-1, 1, size, dtype=np.float32))
    reach = np.cbrt((1.08 * offsets) ** 3 + offsets[:, None] ** 3)
    return np.asarray(np.clip((1.05 - reach) / 0.2, 0, 1), np.float32)
