"""The detector's training pictures: a view of a scene, with portraits pasted in."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.squares import Points, Square, as_complex
from faceage_core.io.images import Pixels
from faceage_core.training import augment
from faceage_core.training.occluders import cover_face, put_on_hat
from faceage_core.training.recipes.labelling import TaughtFace, TaughtPhoto
from faceage_core.training.recipes.scenery import ears, pyramid, random_square, random_turn
from faceage_core.training.recipes.sets import Photo

SIDE = 192
SMALLEST, LARGEST = 12, 150  # faces' heights
_MIDDLE = (SIDE - 1) * (0.5 + 0.5j)
# How often a portrait comes from each set. Those that show the whole head count for more.
_PORTRAIT_SHARES = {
    "fairface": 0.6,
    "fairface-heads": 0.12,
    "fairface-small": 0.09,
    "pointing04": 0.11,
    "london": 0.08,
}
_COVERED = 0.22  # the share of faces that get a mask, sunglasses or a hand


class Style(NamedTuple):
    turned: float = 0.2  # the share of pictures that lie on their side or upside down
    smallest_turned: float = 0  # a smaller face in those is not scored
    hats: float = 0  # the share of faces that get one


class Placed(NamedTuple):
    centre: complex
    size: complex  # width + i height
    anchors: Points
    sure: bool


class Mosaics:
    def __init__(
        self, taught: Sequence[TaughtPhoto], animals: Sequence[tuple[Photo, Square]], style: Style
    ) -> None:
        self.style = style
        self.decoys = [animals, ears(taught)]
        scenes = [each for each in taught if each.photo.is_scene]
        # OSIE's scenes differ most from each other, so they give the best non-faces.
        self.scenes = scenes + 5 * [each for each in scenes if each.photo.set == "osie"]
        # Face scenes has the crowds, and the small and hidden faces.
        self.peopled = [
            each
            for each in scenes
            for _ in range(min(len(each.sure_faces), 4) * (1 if each.photo.set == "street" else 2))
        ]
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
        for _ in range(rng.choice([0, 2, 4, 8])):
            self._paste_portrait(canvas, faces, rng)
        for face in faces:
            can_be_covered = face.sure and face.size.imag > 16 and np.isfinite(face.anchors).all()
            if can_be_covered and abs(face.centre - _MIDDLE) < SIDE:
                choice = rng.random()
                if choice < _COVERED:
                    cover_face(canvas, face.anchors, rng)
                elif choice > 1 - self.style.hats:
                    put_on_hat(canvas, face.anchors, rng)
        canvas = augment.vary(canvas, rng, most_shrink=2)
        if rng.random() < 0.5:
            canvas, faces = canvas[:, ::-1], [_mirrored(face) for face in faces]
        if rng.random() < self.style.turned:
            least = self.style.smallest_turned
            faces = [face._replace(sure=face.sure and face.size.imag >= least) for face in faces]
            for _ in range(rng.integers(1, 4)):
                canvas, faces = np.rot90(canvas, -1), [_turned_clockwise(face) for face in faces]
        return canvas, faces, taught, square

    def _background(self, rng: np.random.Generator) -> tuple[TaughtPhoto, Square]:
        kind = rng.random()
        if kind < 0.15 and self.hard:
            taught, square = self.hard[rng.integers(len(self.hard))]
            return taught, augment.jitter(square, rng, shift=0.12, zoom=0.15, turn=6)
        if kind < 0.42:
            taught = self.scenes[rng.integers(len(self.scenes))]
            return taught, random_square(taught.photo, rng, 0.15, 1.15)
        if kind < 0.78:
            taught = self.peopled[rng.integers(len(self.peopled))]
        else:
            taught = self._portrait(rng)
        face = taught.sure_faces[rng.integers(len(taught.sure_faces))]
        whole = pyramid(taught.photo)
        filling = face.size.imag * SIDE / max(whole.width, whole.height)  # the photo just fits
        height = augment.log_uniform(rng, np.clip(0.9 * filling, SMALLEST, 0.6 * LARGEST), LARGEST)
        if filling < 2 * SMALLEST:  # small faces are the hardest, and need their surroundings
            height = min(height, augment.log_uniform(rng, SMALLEST, LARGEST))
        if not taught.photo.is_scene and rng.random() < 0.15:  # part of a face is no face
            height = rng.uniform(2, 5) * LARGEST
        height = min(height, 4 * face.size.imag)
        side = face.size.imag * SIDE / height * random_turn(rng)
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
        (main,) = taught.sure_faces
        tallest = min(0.6 * LARGEST, 1.5 * main.size.imag)
        size = round(augment.log_uniform(rng, SMALLEST, max(tallest, SMALLEST)) * margin)
        if (corner := _free_corner(faces, size, rng)) is None:
            return
        square = Square(main.centre, margin * main.size.imag * random_turn(rng))
        square = augment.jitter(square, rng, shift=0.03, zoom=0, turn=0)
        patch = pyramid(taught.photo).cut(square, size)
        if rng.random() < 0.08:  # against the light
            patch = augment.dim(patch, rng)
        _blend(canvas, patch, corner, rng)
        placed = (_place(face, square, size, corner) for face in taught.faces)
        middle = corner + size * (0.5 + 0.5j)
        faces += [face for face in placed if abs(face.centre - middle) < size / 2]

    def _paste_scenery(self, canvas: Pixels, faces: list[Placed], rng: np.random.Generator) -> None:
        """Paste patches with no face, so that a pasted edge says nothing."""
        for _ in range(2):
            size = round(augment.log_uniform(rng, 1.3 * SMALLEST, 0.8 * LARGEST))
            if (corner := _free_corner(faces, size, rng)) is None:
                continue
            if rng.random() < 0.4:
                decoys = self.decoys[int(rng.random() < 0.65)]
                photo, square = decoys[int(rng.integers(len(decoys)))]
                square = augment.jitter(square, rng, shift=0.04, zoom=0.12, turn=10)
            else:
                photo = self.empty[rng.integers(len(self.empty))].photo
                square = random_square(photo, rng, 0.1, 0.6)
            _blend(canvas, pyramid(photo).cut(square, size), corner, rng)


def _place(face: TaughtFace, square: Square, size: int, corner: complex = 0) -> Placed:
    points = square.to_cut(np.append(as_complex(face.anchors), face.centre), size) + corner
    return Placed(points[5], face.size * size / abs(square.side), points[:5], face.sure)


def _mirrored(face: Placed) -> Placed:
    anchors = SIDE - 1 - face.anchors[[1, 0, 2, 4, 3]].conj()
    return face._replace(centre=SIDE - 1 - face.centre.conjugate(), anchors=anchors)


def _turned_clockwise(face: Placed) -> Placed:
    return face._replace(
        centre=_MIDDLE + 1j * (face.centre - _MIDDLE),
        size=complex(face.size.imag, face.size.real),
        anchors=_MIDDLE + 1j * (face.anchors - _MIDDLE),
    )


def _free_corner(faces: list[Placed], size: int, rng: np.random.Generator) -> complex | None:
    """Find a place for a patch that covers no more than the edge of a face, as in a crowd."""
    for x, y in rng.integers(SIDE - size + 1, size=(4, 2)).tolist():
        gaps = ((face.centre - complex(x + size / 2, y + size / 2), face.size) for face in faces)
        if all(
            2 * abs(gap.real) > size + 0.3 * box.real or 2 * abs(gap.imag) > size + 0.5 * box.imag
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
