"""The landmark net, and how it learns."""

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from faceage_core.faces import mesh
from faceage_core.faces.angles import head_axes
from faceage_core.faces.detect import Detector
from faceage_core.faces.landmarks import SIDE
from faceage_core.faces.squares import LANDMARK_VIEW, Points, Square, as_complex, as_pairs
from faceage_core.io.images import Pixels
from faceage_core.training import augment
from faceage_core.training.deep.layers import MobileNet
from faceage_core.training.deep.loop import as_batch, fast_precision
from faceage_core.training.occluders import cover_face
from faceage_core.training.recipes.heads import MIRROR, MeanHead
from faceage_core.training.recipes.labelling import TaughtFace, TaughtPhoto
from faceage_core.training.recipes.scenery import pyramid, random_square
from faceage_core.training.recipes.sets import Photo

_BATCH, _NON_FACES, _TURNED = 64, 10, 4  # the last are faces at any angle
_MODES = 128
_SHARES = {
    **{"fairface": 0.62, "fairface-heads": 0.07, "fairface-small": 0.03, "pointing04": 0.1},
    **{"london": 0.06, "scenes": 0.07, "street": 0.03, "osie": 0.02},
}
_NOMINAL_PITCH = 0.6  # Pointing'04's people nodded about this share of their label

_WEIGHTS = np.ones((mesh.POINTS, 3)) * (1, 1, 0.5)
_WEIGHTS[[*mesh.LEFT_EYE, *mesh.RIGHT_EYE, *mesh.LEFT_IRIS, *mesh.RIGHT_IRIS]] *= 5
_WEIGHTS[[*mesh.FIDUCIALS, *mesh.ANCHORS]] *= 6


class LandmarkNet(nn.Module):
    """From RGB squares to points and head axes in the square's coordinates, a face's log-odds,
    and the direction from its eyes to its mouth. Only the last two hold for a face on its side.

    The points are a mix of the main modes in which the given meshes vary.
    """

    def __init__(self, meshes: NDArray[Any]) -> None:
        super().__init__()
        self.maps = MobileNet()
        self.features = nn.Sequential(
            nn.Flatten(),
            nn.Linear(self.maps.channels * math.ceil(SIDE / 32) ** 2, 256),
            nn.Hardswish(),
        )
        self.mix = nn.Linear(256, _MODES)
        self.axes = nn.Linear(256, 6)
        self.face = nn.Linear(256, 1)
        self.down = nn.Linear(256, 2)
        nn.init.zeros_(self.mix.weight)
        rows = torch.tensor(meshes).flatten(1).float()
        _, sizes, modes = torch.linalg.svd(rows - rows.mean(dim=0), full_matrices=False)
        spreads = sizes[:_MODES, None] / math.sqrt(len(rows))
        self.mean, self.modes = (
            nn.Buffer(rows.mean(dim=0)),
            nn.Buffer(modes[:_MODES] * 0.3 * spreads**0.7),
        )

    def forward(self, squares: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        with fast_precision(self.training):
            maps = self.maps(squares)
        features = self.features(maps.float())
        points = self.mix(features) @ self.modes + self.mean
        return (
            points.view(-1, mesh.POINTS, 3),
            self.axes(features).view(-1, 2, 3),
            self.face(features),
            self.down(features),
        )


class Sample(NamedTuple):
    """A face as the net sees it. What is unknown is NaN."""

    pixels: Pixels
    points: NDArray[Any]
    axes: NDArray[Any]
    down: complex


class LandmarkLoss:
    def __init__(
        self, taught: Sequence[TaughtPhoto], decoys: Sequence[tuple[Photo, Square]]
    ) -> None:
        """`decoys` are squares that a detector may take for faces."""
        self.head = MeanHead(taught)
        self.faces = [
            [
                (e.photo, face)
                for e in taught
                if e.photo.set == name
                for face in e.sure_faces
                if face.size.imag > 16
            ]
            for name in _SHARES
        ]
        self.scenes = [each for each in taught if each.photo.is_scene]
        self.decoys = decoys

    def sample_meshes(self) -> NDArray[Any]:
        rng = np.random.default_rng(0)
        points = np.array([self.face(rng).points for _ in range(6000)])
        return np.asarray(points[np.isfinite(points).all(axis=(1, 2))])

    def __call__(self, net: nn.Module, rng: np.random.Generator) -> Tensor:
        upright = [self.face(rng) for _ in range(_BATCH - _NON_FACES - _TURNED)]
        faces = upright + [self.face(rng, rng.uniform(-180, 180)) for _ in range(_TURNED)]
        pictures = [face.pixels for face in faces] + [self.non_face(rng) for _ in range(_NON_FACES)]
        points, axes, logits, downs = net(as_batch(pictures))
        is_face = (torch.arange(_BATCH) < len(faces)).float()
        return (
            40 * _error(points, [face.points for face in upright], _WEIGHTS / _WEIGHTS.mean())
            + 4 * _error(axes, [face.axes for face in upright], np.array([[1], [0.5]]))
            + 2 * _error(downs, [as_pairs(np.array(face.down)) for face in faces], np.ones(2))
            + functional.binary_cross_entropy_with_logits(logits[:, 0], is_face)
        )

    def face(self, rng: np.random.Generator, degrees: float = 0) -> Sample:
        """Draw a face, in a square that is turned by about this angle from upright."""
        faces = self.faces[rng.choice(len(self.faces), p=[*_SHARES.values()])]
        photo, face = faces[rng.integers(len(faces))]
        doubt = float(rng.choice([0.5, 1, 1.8]))
        upright = face.square(LANDMARK_VIEW)
        square = augment.jitter(upright, rng, 0.035 * doubt, 0.08 * doubt, 8 * doubt)
        square = square._replace(side=square.side * cmath.exp(1j * math.radians(degrees)))
        down = 1j * cmath.exp(1j * cmath.phase(upright.side / square.side))

        points = np.full((mesh.POINTS, 3), np.nan)
        points[list(mesh.ANCHORS), :2] = face.anchors
        if face.mesh is not None:
            points = face.mesh.astype(float)
        points[:, :2] = as_pairs(square.from_photo(as_complex(points)))
        points[:, 2] = (points[:, 2] - points[:, 2].mean()) / abs(square.side)
        axes = head_axes(self._angles(photo, face))
        axes[:, :2] = as_pairs(as_complex(axes) * abs(square.side) / square.side)

        if not face.has_anchors:
            down = complex(math.nan, math.nan)
        pixels = _view(photo, square, rng, as_complex(face.anchors) if face.has_anchors else None)
        if rng.random() < 0.5:
            return Sample(pixels, points, axes, down)
        points, axes = points[self.head.twins] * MIRROR, axes * MIRROR * [[1], [-1]]
        return Sample(pixels[:, ::-1], points, axes, -down.conjugate())

    def non_face(self, rng: np.random.Generator) -> Pixels:
        kind = rng.random()
        if kind < 0.55:
            photo, square = self.decoys[int(rng.integers(len(self.decoys)))]
            square = augment.jitter(square, rng, 0.04, 0.1, 10)
        elif kind < 0.65:  # a small part of a face
            faces = self.faces[rng.integers(len(self.faces))]
            photo, face = faces[rng.integers(len(faces))]
            square = augment.jitter(Square(face.centre, 0.35 * face.size.imag), rng, 0.7, 0.15, 15)
        else:
            while True:
                photo, others = self.scenes[rng.integers(len(self.scenes))]
                square = random_square(photo, rng, 0.04, 0.7)
                if not holds_a_face(square, others):
                    break
        if rng.random() < 0.15:
            square = square._replace(side=square.side * 1j ** int(rng.integers(4)))
        return _view(photo, square, rng)[:, :: rng.choice([1, -1])]

    def _angles(self, photo: Photo, face: TaughtFace) -> NDArray[np.float64]:
        """Take a labelled yaw over the teacher's. With no mesh, a labelled head has no roll."""
        yaw, pitch = photo.pose
        if face.mesh is None:
            return np.array([yaw, _NOMINAL_PITCH * np.nan_to_num(pitch), 0])
        angles = self.head.angles(face.mesh)
        return angles if math.isnan(yaw) else np.array([yaw, *angles[1:]])


def detector_mistakes(
    taught: Sequence[TaughtPhoto], detector: Detector
) -> list[tuple[Photo, Square]]:
    """Find where the detector comes close to seeing a face in a scene that has none there."""
    mistakes = []
    for photo, faces in taught:
        for min_size in (
            (14, 20, 28, 40) if photo.set == "osie" else (28,) if photo.is_scene else ()
        ):
            for _, _, anchors in detector(pyramid(photo), min_size, min_score=0.15):
                square = Square.around(anchors, LANDMARK_VIEW)
                if not holds_a_face(square, faces):
                    mistakes.append((photo, square))
    return mistakes


def holds_a_face(square: Square, faces: Sequence[TaughtFace]) -> bool:
    """Say whether any face, even an unsure one, is near the square in place and in size."""
    side = abs(square.side)
    return any(
        abs(face.centre - square.centre) < 0.5 * side and 0.2 < face.size.imag / side < 2.5
        for face in faces
    )


def _view(
    photo: Photo, square: Square, rng: np.random.Generator, anchors: Points | None = None
) -> Pixels:
    border = cv2.BORDER_REPLICATE if rng.random() < 0.75 else cv2.BORDER_CONSTANT
    pixels = pyramid(photo).cut(square, SIDE, border)
    choice = rng.random()
    if choice < 0.1:
        pixels = augment.occlude(pixels, rng)
    elif choice < 0.28 and anchors is not None:
        cover_face(pixels, square.to_cut(anchors, SIDE), rng)
    if rng.random() < 0.1:
        pixels = augment.crop_tightly(pixels, rng, most=0.2)
    return augment.vary(pixels, rng, most_shrink=4.5)


def _error(outputs: Tensor, targets: list[NDArray[Any]], weights: NDArray[Any]) -> Tensor:
    """Return the weighted mean absolute error of the first outputs, with NaN targets left out."""
    wanted = torch.tensor(np.array(targets)).float()
    errors = (outputs[: len(wanted)] - wanted.nan_to_num()).abs() * wanted.isfinite()
    return (errors * torch.tensor(weights).float()).mean()
