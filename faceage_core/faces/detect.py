"""Finding faces of any size with a net whose outputs follow YuNet's layout."""

import math
import os
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from faceage_core._base.threads import run
from faceage_core._native import detections
from faceage_core.faces.align import Box
from faceage_core.faces.squares import EYES_APART, Points, Pyramid, Square
from faceage_core.io.images import Pixels
from faceage_core.nets.graph import Net

STRIDES = (8, 16, 32)
_KINDS = ("cls", "obj", "bbox", "kps")
OUTPUTS = [f"{kind}_{stride}" for kind in _KINDS for stride in STRIDES]
_NAMES = {stride: [f"{kind}_{stride}" for kind in _KINDS] for stride in STRIDES}

# Heights of faces in the net's pixels. Each view is four times smaller than the one before.
_SMALLEST, _LARGEST = 16, 110
_SHRINK = 4
_TILE = (768, 768)
_MARGIN = 64  # of a tile, where its neighbour answers
_NANOSECONDS_A_PIXEL = 10
_LEAST_SCORE = 0.05  # below it, nearly every cell of the net would be a face
_LEAST_SPREAD, _LEAST_TURNED = 0.85, 0.4  # of the anchors, beside what the box implies

_Row = list[float]  # a face, as src/detections.pyx lays it out


class Detection(NamedTuple):
    score: float
    box: Box
    anchors: Points  # the eyes, the nose tip and the lip corners

    @property
    def square(self) -> Square:
        """Frame the face as it is turned, one eye distance wide.

        A net that doubts which way is up pulls the anchors together. The box then gives the place
        and the size, and the landmark net finds the turn.
        """
        by_anchors, upright = Square.around(self.anchors, 1), self.upright_square
        spread = abs(by_anchors.side / upright.side)
        if spread > _LEAST_SPREAD:
            return by_anchors
        return (
            upright if spread < _LEAST_TURNED else Square(upright.centre, by_anchors.side / spread)
        )

    @property
    def upright_square(self) -> Square:
        """Frame the face by its box alone, as if it stood upright."""
        return Square.around_box(self.box, EYES_APART)


class _Span(NamedTuple):
    """A tile's place along one side of a view."""

    start: int
    first: float  # it answers for the faces whose centres lie from here to `last`, in the tile
    last: float


class _Tile(NamedTuple):
    pixels: Pixels
    step: float  # photo pixels a view pixel
    across: _Span
    down: _Span


class Detector:
    """Looks at a photo at several sizes, in tiles, so that time and memory follow its area.

    Parameters
    ----------
    path : path-like
        An ONNX file with YuNet's outputs.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            self._net = Net(Path(path).read_bytes())
            if missing := [name for name in OUTPUTS if name not in self._net.outputs]:
                raise ValueError(f"it has no output {missing[0]}")
            if min(self._net.shape or _TILE) <= 2 * _MARGIN:
                raise ValueError(f"its input must be over {2 * _MARGIN} pixels wide and high")
        except ValueError as error:
            raise ValueError(f"{path} is not a detector with YuNet's layout: {error}") from error

    def __call__(self, photo: Pyramid, min_size: float, min_score: float) -> list[Detection]:
        """Return the faces that are about `min_size` pixels high or more, the surest first."""

        def look(start: int, stop: int) -> list[_Row]:
            return [face for tile in tiles[start:stop] for face in self._look(tile, min_score)]

        min_score = max(min_score, _LEAST_SCORE)
        tiles = list(self._tiles(photo, min_size))
        cost = sum(tile.pixels.size // 3 for tile in tiles) * _NANOSECONDS_A_PIXEL
        alone = len(tiles) < 2 or tiles[1].step > tiles[0].step  # the first is most of the work
        parts = run(look, (), len(tiles), cost, 1 if alone else None)
        faces = sorted(chain.from_iterable(parts), key=itemgetter(0), reverse=True)
        return [_detection(*face) for face in detections.merge(np.array(faces))] if faces else []

    def _tiles(self, photo: Pyramid, min_size: float) -> Iterator[_Tile]:
        step = finest_step(min_size)
        height, width = self._net.shape or _TILE
        while True:
            level, shrink = photo.level_for(step)
            if min(level.shape[:2]) * shrink < step:
                return
            view = np.asarray(cv2.resize(level, None, fx=shrink / step, fy=shrink / step), np.uint8)
            for down in _spans(view.shape[0], height):
                for across in _spans(view.shape[1], width):
                    pixels = view[down.start :, across.start :][:height, :width]
                    yield _Tile(pixels, step, across, down)
            if 1.3 * min(view.shape[:2]) < _LARGEST:  # even a face that overfills it was seen
                return
            step *= _SHRINK

    def _look(self, tile: _Tile, min_score: float) -> list[_Row]:
        """Return what the net's cells see."""
        rows, columns = tile.pixels.shape[:2]
        height, width = self._net.shape or (_whole_cells(rows), _whole_cells(columns))
        padded = cv2.copyMakeBorder(
            tile.pixels, 0, height - rows, 0, width - columns, cv2.BORDER_CONSTANT
        )
        outputs = self._net(np.asarray(padded, np.uint8)[None], wants_bgr=True)  # as YuNet does
        faces = []
        for stride, names in _NAMES.items():
            cells, across = (outputs[name][0] for name in names), math.ceil(width / stride)
            faces += detections.read_cells(
                *cells, stride=stride, columns=across, min_score=min_score, tile=tile
            )
        return faces


def finest_step(min_size: float) -> float:
    """Return how many photo pixels lie between those that the net first looks at."""
    return min_size / _SMALLEST


def _whole_cells(pixels: int) -> int:
    return math.ceil(pixels / STRIDES[-1]) * STRIDES[-1]


def _spans(length: int, tile: int) -> Iterator[_Span]:
    for start in range(0, max(length - 2 * _MARGIN, 1), tile - 2 * _MARGIN):
        # Neighbours share a few pixels, since they may place one centre a little differently.
        first = _MARGIN - 8 if start else -math.inf
        last = tile - _MARGIN + 8 if start + tile < length else math.inf
        yield _Span(start, first, last)


def _detection(
    score: float, width: float, height: float, x: float, y: float, *anchors: float
) -> Detection:
    box = (x - width / 2, y - height / 2, width, height)
    return Detection(score, box, np.array(anchors).view(complex))
