"""How the detector learns."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from faceage_core.faces.detect import STRIDES
from faceage_core.faces.squares import as_pairs
from faceage_core.training.deep.loop import as_batch, fast_precision
from faceage_core.training.recipes.detector_net import FIELDS
from faceage_core.training.recipes.mosaics import LARGEST, SIDE, SMALLEST, Mosaics, Placed

_BATCH = 24
_HEIGHTS = {8: (SMALLEST - 1, 36), 16: (30, 80), 32: (66, 1.15 * LARGEST)}  # of each stride's faces
_HARD_KEPT = 3000

# The corner and the stride of each of the net's cells, in the order of its outputs.
_EDGES = [np.arange(0, SIDE, stride) for stride in STRIDES]
_CELLS = np.concatenate([(edges + 1j * edges[:, None]).ravel() for edges in _EDGES])
_CELL_STRIDES = np.repeat(STRIDES, [len(edges) ** 2 for edges in _EDGES])
_LEAST, _MOST = np.array([_HEIGHTS[stride] for stride in _CELL_STRIDES]).T


def cell_targets(faces: Sequence[Placed]) -> NDArray[np.float32]:
    """Return (cells, FIELDS) in YuNet's coding. The first is 1, 0, or -1 if not scored.

    Points that nobody marked are NaN.
    """
    targets = np.zeros((len(_CELLS), FIELDS), np.float32)
    for face in faces:
        height = max(face.size.real, face.size.imag)  # also of a face that lies on its side
        distances = np.abs(_CELLS - face.centre)
        if height > 1.8 * LARGEST:
            continue
        near = distances < np.maximum(0.4 * height, _CELL_STRIDES)
        targets[near & (height < 1.8 * _MOST) & (targets[:, 0] == 0), 0] = -1
        if face.sure and 0 <= face.centre.real < SIDE and 0 <= face.centre.imag < SIDE:
            central = distances < np.maximum(0.22 * height, 0.75 * _CELL_STRIDES)
            own = np.flatnonzero(central & (height >= _LEAST) & (height < _MOST))
            strides = _CELL_STRIDES[own, None]
            offsets = (np.append(face.centre, face.anchors) - _CELLS[own, None]) / strides
            pairs = as_pairs(offsets).reshape(len(own), 12)
            sizes = np.log(np.array([face.size.real, face.size.imag]) / strides)
            targets[own] = np.hstack([np.ones_like(strides), pairs[:, :2], sizes, pairs[:, 2:]])
    return targets


class DetectorLoss:
    def __init__(self, mosaics: Mosaics) -> None:
        self.mosaics = mosaics

    def __call__(self, net: nn.Module, rng: np.random.Generator, done: float) -> Tensor:
        pictures, faces, photos, squares = zip(
            *(self.mosaics.draw(rng) for _ in range(_BATCH)), strict=True
        )
        targets = torch.from_numpy(np.array([cell_targets(each) for each in faces]))
        with fast_precision():
            outputs = torch.cat(net(as_batch(list(pictures)).flip(1)), dim=1).float()
        logits, labels = outputs[..., 0], targets[..., 0]
        is_face, chances = labels == 1, logits.sigmoid()

        if done > 0.1:
            mistakes = (chances.detach() * (labels == 0)).amax(dim=1) > 0.45
            self.mosaics.hard += [(photos[row], squares[row]) for row in np.flatnonzero(mistakes)]
            del self.mosaics.hard[:-_HARD_KEPT]

        entropy = functional.binary_cross_entropy_with_logits(
            logits, is_face.float(), reduction="none"
        )
        focal = entropy * (chances - is_face.float()).abs() * (labels >= 0)
        wanted = targets[is_face]
        errors = (outputs[is_face] - wanted.nan_to_num()).abs() * wanted.isfinite()
        heights = wanted[:, 3:5].amax(dim=1, keepdim=True).exp()
        places = (errors[:, 1:3] / heights).sum() * 4 + (errors[:, 5:] / heights).sum()
        return (2 * focal.sum() + places + errors[:, 3:5].sum() * 1.5) / max(int(is_face.sum()), 1)
