"""The detector's training pictures: a view of a scene, with portraits pasted in."""

import cmath
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.squares import Points, Square, as_complex, as_pairs
from faceage_core.io.images import Pixels
from faceage_core.training import augment
from faceage_core.training.occluders import cover_face, put_on_hat
from faceage_core.training.recipes.labelling import TaughtFace, TaughtPhoto, with_hard_faces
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


class Style(NamedTuple):
    turned: float = 0.2  # the share of pictures that lie on their side or upside down
    smallest_turned: float = 0  # a smaller face in those is not scored
    covered: float = 0.22  # the share of faces that get a mask, sunglasses or a hand
    hats: float = 0  # the share of faces that get one
    swapped: float = 0  # the share of a scene's faces that a portrait's replaces
    crowded: float = 0  # the share of faces that are partly behind another head or a thing
    blurred: float = 0  # the share of faces that are out of focus
    plain: float = 0  # the share of pictures that keep their colours and quality
    surrounded: float = 0  # the share in which another scene fills the space around the photo
    hard_faces: bool = False  # also learn the faces that the teacher doubts a little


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
        if style.hard_faces:
            taught = with_hard_faces(taught)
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
        if _happens(self.style.surrounded, rng):
            self._surround(canvas, taught.photo, square, rng)
        faces = [placed(face, square, SIDE) for face in taught.faces]
        for face in _chosen(faces, self.style.swapped * taught.photo.is_scene, rng):
            faces = [other for other in faces if other is not face]
            faces += self.paste_head(canvas, face.centre, face.size.imag, rng)
        if rng.random() < 0.5:
            self._paste_scenery(canvas, faces, rng)
        for _ in range(rng.choice([0, 2, 4, 8])):
            self._paste_portrait(canvas, faces, rng)
        canvas = self.made_harder(canvas, faces, rng)
        if rng.random() < 0.5:
            canvas, faces = canvas[:, ::-1], [_mirrored(face) for face in faces]
        if rng.random() < self.style.turned:
            least = self.style.smallest_turned
            faces = [face._replace(sure=face.sure and face.size.imag >= least) for face in faces]
            for _ in range(rng.integers(1, 4)):
                canvas, faces = np.rot90(canvas, -1), [_turned_clockwise(face) for face in faces]
        return canvas, faces, taught, square

    def made_harder(self, canvas: Pixels, faces: list[Placed], rng: np.random.Generator) -> Pixels:
        """Cover, hide and blur some faces, and vary the whole. Any new head joins `faces`."""
        for face in faces:
            can_be_covered = face.sure and face.size.imag > 16 and np.isfinite(face.anchors).all()
            if can_be_covered and abs(face.centre - _MIDDLE) < SIDE:
                choice = rng.random()
                if choice < self.style.covered:
                    cover_face(canvas, face.anchors, rng)
                elif choice > 1 - self.style.hats:
                    put_on_hat(canvas, face.anchors, rng)
        for face in _chosen(faces, self.style.crowded, rng):
            self._hide_part(canvas, face, faces, rng)
        for face in _chosen(faces, self.style.blurred, rng):
            _blur(canvas, face, rng)
        if not _happens(self.style.plain, rng):
            canvas = augment.vary(canvas, rng, most_shrink=2)
        return canvas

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
        moved = (placed(face, square, size, corner) for face in taught.faces)
        middle = corner + size * (0.5 + 0.5j)
        faces += [face for face in moved if abs(face.centre - middle) < size / 2]

    def _surround(
        self, canvas: Pixels, photo: Photo, square: Square, rng: np.random.Generator
    ) -> None:
        """Fill what lies outside the photo with clutter, of which real photos are full."""
        whole, other = pyramid(photo), self.empty[rng.integers(len(self.empty))].photo
        corners = np.array([0, whole.width, complex(whole.width, whole.height), 1j * whole.height])
        outside = np.ones((SIDE, SIDE), np.uint8)
        cv2.fillConvexPoly(outside, as_pairs(square.to_cut(corners, SIDE)).astype(np.int32), [0])
        if outside.any():
            cv2.copyTo(
                pyramid(other).cut(random_square(other, rng, 0.3, 0.9), SIDE), outside, canvas
            )

    def paste_head(
        self, canvas: Pixels, centre: complex, height: float, rng: np.random.Generator
    ) -> list[Placed]:
        """Paste a portrait with no margin: over a face, whose hair and body it takes, or beside."""
        taught = self._portrait(rng)
        (main,) = taught.sure_faces
        size, square = round(1.25 * height), Square(main.centre, 1.25 * main.size.imag)
        corner = _corner(centre, size)
        _blend_oval(canvas, pyramid(taught.photo).cut(square, size), corner)
        return [placed(main, square, size, corner)]

    def _hide_part(
        self, canvas: Pixels, face: Placed, faces: list[Placed], rng: np.random.Generator
    ) -> None:
        """Cover up to about half of a face, mostly from below or from the side."""
        height = face.size.imag * rng.uniform(0.9, 1.4)
        direction = cmath.exp(1j * rng.normal(np.pi / 2, 1.2))
        centre = face.centre + direction * (0.6 * height + face.size.imag * rng.uniform(-0.05, 0.3))
        if any(abs(other.centre - centre) < height for other in faces if other is not face):
            return
        if rng.random() < 0.4:
            faces += self.paste_head(canvas, centre, height, rng)
        else:
            photo, size = self.empty[rng.integers(len(self.empty))].photo, round(1.3 * height)
            patch = pyramid(photo).cut(random_square(photo, rng, 0.05, 0.3), size)
            _blend_oval(canvas, patch, _corner(centre, size))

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


def _happens(share: float, rng: np.random.Generator) -> bool:
    return share > 0 and rng.random() < share


def _chosen(faces: list[Placed], share: float, rng: np.random.Generator) -> list[Placed]:
    """Choose about this share of the faces that are scored, and large enough to be made harder."""
    return [
        face
        for face in faces
        if face.sure and 15 < face.size.imag < LARGEST
        if abs(face.centre - _MIDDLE) < 0.6 * SIDE and _happens(share, rng)
    ]


def _blur(canvas: Pixels, face: Placed, rng: np.random.Generator) -> None:
    """Blur a face and its surroundings, so that the blur's edge is far from it."""
    size = round(face.size.imag * rng.uniform(2, 4))
    corner = _corner(face.centre, size)
    patch = cv2.getRectSubPix(canvas, (size, size), (face.centre.real, face.centre.imag))
    blurred = cv2.GaussianBlur(patch, (0, 0), face.size.imag * rng.uniform(0.025, 0.07))
    _blend_oval(canvas, np.asarray(blurred), corner)


def _corner(centre: complex, size: int) -> complex:
    return complex(round(centre.real - size / 2), round(centre.imag - size / 2))


def placed(face: TaughtFace, square: Square, size: int, corner: complex = 0) -> Placed:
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
    if rng.random() < 0.3:
        size, left, top = len(patch), int(corner.real), int(corner.imag)
        canvas[top : top + size, left : left + size] = patch
    else:
        _blend_oval(canvas, patch, corner)


def _blend_oval(canvas: Pixels, patch: Pixels, corner: complex) -> None:
    """Blend the patch in with a soft edge. It may reach past the canvas."""
    size, left, top = len(patch), int(corner.real), int(corner.imag)
    under = canvas[max(top, 0) : max(top + size, 0), max(left, 0) : max(left + size, 0)]
    if under.size:
        rows, columns = under.shape[:2]
        inside = np.s_[max(-top, 0) : max(-top, 0) + rows, max(-left, 0) : max(-left, 0) + columns]
        opacity = _oval(size)[inside]
        under[:] = cv2.blendLinear(patch[inside], under, opacity, 1 - opacity)


@cache
def _oval(size: int) -> NDArray[np.float32]:
    offsets = np.abs(np.linspace(-1, 1, size, dtype=np.float32))
    reach = np.cbrt((1.08 * offsets) ** 3 + offsets[:, None] ** 3)
    return np.asarray(np.clip((1.05 - reach) / 0.2, 0, 1), np.float32)
