"""The verifier, and how it learns to tell hard faces from the detector's mistakes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from faceage_core.faces.locate import shipped_detector
from faceage_core.faces.squares import Square
from faceage_core.faces.verify import SIDE, VIEW
from faceage_core.io.images import Pixels
from faceage_core.training import augment
from faceage_core.training.deep.layers import MobileNet
from faceage_core.training.deep.loop import as_batch, fast_precision
from faceage_core.training.recipes.labelling import NO_ANCHORS, TaughtFace, TaughtPhoto
from faceage_core.training.recipes.mosaics import Mosaics, Style, placed
from faceage_core.training.recipes.scenery import pyramid
from faceage_core.training.recipes.sets import Photo

_FACES, _NON_FACES = 56, 72  # in a batch
_FACE_SHARES = {
    **{"scenes": 0.3, "street": 0.2, "osie": 0.17, "fairface": 0.1},
    **{"fairface-heads": 0.1, "pointing04": 0.08, "pointing04-steep": 0.015, "london": 0.035},
}
_STYLE = Style(covered=0.14, hats=0.05, crowded=0.18, blurred=0.14, plain=0.45)
_SWAPPED, _TURNED, _REVISITED = 0.3, 0.07, 0.25  # shares of the views
_HARD_KEPT = 8000
_LABEL_NOISE = 0.02  # the teacher overlooks some faces, and invents others
_LEAST_SCORE = 0.12  # of a mistake that is worth learning from


class Place(NamedTuple):
    photo: Photo
    face: TaughtFace  # or what the detector took for one


def unlabelled_places(taught: Sequence[TaughtPhoto]) -> Iterator[Place]:
    """Yield each place where the detector comes close to seeing a face, and none is labelled."""
    for photo, faces in taught:
        if photo.is_tight:
            continue
        for min_size in (16, 22, 30, 44) if photo.set == "osie" else (20, 32):
            for score, box, anchors in shipped_detector()(pyramid(photo), min_size, _LEAST_SCORE):
                corner, size = complex(*box[:2]), complex(*box[2:])
                face = TaughtFace(score, corner + size / 2, size, anchors.view(float).reshape(5, 2))
                if not any(map(face.is_same_as, faces)):
                    yield Place(photo, face)


class VerifierNet(nn.Module):
    """From RGB squares to the log-odds that each has a face in its middle."""

    def __init__(self) -> None:
        super().__init__()
        self.maps = MobileNet(half_depth=True)  # the whole takes twice as long to load
        self.face = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(0.1),
            nn.Linear(self.maps.channels * (SIDE // 16) ** 2, 64),
            nn.Hardswish(),
            nn.Linear(64, 1),
        )

    def forward(self, squares: Tensor) -> Tensor:
        with fast_precision(self.training):
            maps = self.maps(squares)
        log_odds: Tensor = self.face(maps.float())
        return log_odds


class VerifierLoss:
    def __init__(
        self,
        taught: Sequence[TaughtPhoto],
        animals: Sequence[tuple[Photo, Square]],
        mistakes: Sequence[Place],
    ) -> None:
        self.mosaics = Mosaics(taught, animals, _STYLE)
        self.faces = [list(_faces_of(taught, name)) for name in _FACE_SHARES]
        self.mistakes = mistakes
        # OSIE's scenes differ most from each other, so they give the best non-faces.
        weights = np.array([f.score**2 * (1 + 2 * (p.set == "osie")) for p, f in self.mistakes])
        self.thresholds = weights.cumsum()[:-1] / weights.sum()
        self.hard: list[Place] = []  # mistakes that the verifier made too

    def __call__(self, net: nn.Module, rng: np.random.Generator, done: float) -> Tensor:
        mistakes = [self._mistake(rng) for _ in range(_NON_FACES)]
        places = [self.face(rng) for _ in range(_FACES)] + mistakes
        chances = net(as_batch([self.view(each, rng) for each in places]))[:, 0].sigmoid()
        if done > 0.1:
            is_hard = (chances[_FACES:].detach() - 0.55).abs() < 0.4  # beyond, it may be a face
            self.hard += [mistakes[row] for row in np.flatnonzero(is_hard).tolist()]
            del self.hard[:-_HARD_KEPT]
        is_face = (torch.arange(len(places)) < _FACES).float()
        labelled_as_face = _LABEL_NOISE + (1 - 2 * _LABEL_NOISE) * chances
        return functional.binary_cross_entropy(labelled_as_face, is_face)

    def face(self, rng: np.random.Generator) -> Place:
        faces = self.faces[rng.choice(len(self.faces), p=[*_FACE_SHARES.values()])]
        return faces[int(rng.integers(len(faces)))]

    def view(self, place: Place, rng: np.random.Generator) -> Pixels:
        """Faces and mistakes are altered alike, so that no alteration gives one away."""
        photo, face = place
        square = Square(face.centre, complex(VIEW * max(face.size.real, face.size.imag)))
        turn = float(rng.choice([6, 6, 20]))
        square = augment.jitter(square, rng, shift=0.035, zoom=0.13, turn=turn)
        pixels = pyramid(photo).cut(square, SIDE)
        if rng.random() < 0.12:
            pixels = augment.crop_tightly(pixels, rng, most=0.33)
        faces = [placed(face, square, SIDE)._replace(sure=True)]
        if face.sure and not photo.is_tight and rng.random() < _SWAPPED:
            faces = self.mosaics.paste_head(pixels, faces[0].centre, faces[0].size.imag, rng)
        pixels = self.mosaics.made_harder(pixels, faces, rng)[:, :: rng.choice([1, -1])]
        return np.rot90(pixels, int(rng.integers(1, 4))) if rng.random() < _TURNED else pixels

    def _mistake(self, rng: np.random.Generator) -> Place:
        kind = rng.random()
        if kind < _REVISITED and len(self.hard) > _HARD_KEPT / 8:
            return self.hard[int(rng.integers(len(self.hard)))]
        if kind > 0.96:
            decoys = self.mosaics.decoys[rng.integers(len(self.mosaics.decoys))]
            photo, square = decoys[int(rng.integers(len(decoys)))]
            size = abs(square.side) * (0.6 + 0.75j)
            return Place(photo, TaughtFace(0, square.centre, size, NO_ANCHORS))
        return self.mistakes[int(np.searchsorted(self.thresholds, rng.random()))]


def _faces_of(taught: Sequence[TaughtPhoto], name: str) -> Iterator[Place]:
    """Yield a set's faces, and thrice those of a scene that are small or that YuNet doubts."""
    for each in taught:
        for face in each.sure_faces if each.photo.set == name else ():
            is_hard = each.photo.is_scene and (face.score < 0.88 or face.size.imag < 48)
            if face.size.imag > 14:
                yield from [Place(each.photo, face)] * (3 if is_hard else 1)
