"""A second look at what the detector doubts, by a net that also sees the hair and shoulders."""

import os
from collections.abc import Sequence

import numpy as np

from faceage_core.faces.align import Box
from faceage_core.faces.squares import Pyramid, Square
from faceage_core.nets.graph import Net, sigmoid
from faceage_core.storage.container import read_model_file

OUTPUTS = ("face",)
SIDE = 80  # pixels
VIEW = 2.2  # in the longer side of a detector's box

_AT_ONCE = 8  # views; more fall out of the cache


class Verifier:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._net = Net.from_arrays(read_model_file(path)[1])

    def __call__(self, photo: Pyramid, boxes: Sequence[Box], finest_step: float = 0) -> list[float]:
        """Return the probability that each box holds a face.

        Given the detector's `finest_step`, a doubt never makes a large photo be decoded whole.
        """
        chances: list[float] = []
        for start in range(0, len(boxes), _AT_ONCE):
            squares = (Square.around_box(box, VIEW) for box in boxes[start : start + _AT_ONCE])
            views = np.array(
                [photo.cut(square, SIDE, finest_step=finest_step) for square in squares]
            )
            chances += sigmoid(self._net(views)["face"][:, 0]).tolist()
        return chances
