"""Finding faces of any size with a net whose outputs follow YuNet's layout."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core._base.threads import run
from faceage_core.faces.align import Box
from faceage_core.faces.squares import Points, Pyramid
from faceage_core.io.images import Pixels
from faceage_core.nets.graph import Net

STRIDES = (8, 16, 32)
OUTPUTS = [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox", "kps") for stride in STRIDES]

# Heights of faces in the net's pixels. Each view is four times smaller than the one before.
_SMALLEST, _LARGEST = 16, 110
_SHRINK = 4
_TILE = (768, 768)
_MARGIN = 64  # of a tile, where its neighbour answers
_NANOSECONDS_A_PIXEL = 20
_SAME_FACE = 0.5  # of the smaller box's area


class Detection(NamedTuple):
    score: float
    box: Box
    anchors: Points  # the eyes, the nose tip and the lip corners


class _Tile(NamedTuple):
    pixels: Pixels
    corner: complex  # in the view
    step: float  # photo pixels a view pixel
    core: tuple[float, float, float, float]  # left, right, top and bottom, in the tile


class Detector:
    """Looks at a photo at several sizes, in tiles, so that time and memory follow its area."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            self._net = Net(Path(path).read_bytes())
            if missing := [name for name in OUTPUTS if name not in self._net.outputs]:
                raise ValueError(f"it has no output {missing[0]}")
            if min(self._net.shape or _TILE) <= 2 * _MARGIN:
                raise ValueError(f"its input must be over {2 * _MARGIN} pixels wide and high")
        except ValueError as error:
            raise ValueError(f"{path} is not a detector with YuNet's layout: {error}") from error

    def __call__(
        self, photo: Pyramid, min_size: float, min_score: float, workers: int | None = None
    ) -> list[Detection]:
        def look(start: int, stop: int) -> list[NDArray[np.complex128]]:
            return [rows for tile in tiles[start:stop] for rows in self._look(tile, min_score)]

        tiles = list(self._tiles(photo, min_size))
        cost = sum(tile.pixels.size // 3 for tile in tiles) * _NANOSECONDS_A_PIXEL
        alone = len(tiles) < 2 or tiles[1].step > tiles[0].step  # the first is most of the work
        found = [
            rows
            for part in run(look, (), len(tiles), cost, 1 if alone else workers)
            for rows in part
        ]
        return list(_merged(np.concatenate(found))) if found else []

    def _tiles(self, photo: Pyramid, min_size: float) -> Iterator[_Tile]:
        step = min_size / _SMALLEST
        height, width = self._net.shape or _TILE
        while True:
            level, shrink = photo.level_for(step)
            if min(level.shape[:2]) * shrink < step:
                return
            view = np.asarray(cv2.resize(level, None, fx=shrink / step, fy=shrink / step), np.uint8)
            for top, rows in _spans(view.shape[0], height):
                for left, columns in _spans(view.shape[1], width):
                    pixels = view[top : top + height, left : left + width]
                    yield _Tile(pixels, complex(left, top), step, (*columns, *rows))
            if 1.3 * min(view.shape[:2]) < _LARGEST:  # even a face that overfills it was seen
                return
            step *= _SHRINK

    def _look(self, tile: _Tile, min_score: float) -> Iterator[NDArray[np.complex128]]:
        """Yield rows of a face's score, size, centre and five points, in the photo's pixels."""
        rows, columns = tile.pixels.shape[:2]
        height, width = self._net.shape or (-(-rows // 32) * 32, -(-columns // 32) * 32)
        padded = cv2.copyMakeBorder(
            tile.pixels, 0, height - rows, 0, width - columns, cv2.BORDER_CONSTANT
        )
        outputs = self._net(np.asarray(padded, np.uint8)[None, ..., ::-1])
        left, right, top, bottom = tile.core
        for stride in STRIDES:
            squares = (outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"]).ravel()
            if not len(cells := np.flatnonzero(squares >= min_score**2)):
                continue
            boxes, anchors = outputs[f"bbox_{stride}"][0, cells], outputs[f"kps_{stride}"][0, cells]
            y, x = np.divmod(cells, width // stride)
            offsets = np.hstack([boxes[:, :2], anchors]).view(np.complex64)
            points = (offsets + (x + 1j * y)[:, None]) * stride
            x, y = points[:, 0].real, points[:, 0].imag
            sizes = np.exp(boxes[:, 2:]).view(np.complex64) * stride * tile.step
            points = (points + (tile.corner + 0.5 + 0.5j)) * tile.step - (0.5 + 0.5j)
            faces = np.hstack([np.sqrt(squares[cells, None]), sizes, points])
            yield faces[(left <= x) & (x < right) & (top <= y) & (y < bottom)]


def _spans(length: int, tile: int) -> Iterator[tuple[int, tuple[float, float]]]:
    """Yield the start of each tile along one side, and the part of it that it answers for."""
    for start in range(0, max(length - 2 * _MARGIN, 1), tile - 2 * _MARGIN):
        # Neighbours share a few pixels, since they may place one centre a little differently.
        first = _MARGIN - 8 if start else -math.inf
        yield start, (first, tile - _MARGIN + 8 if start + tile < length else math.inf)


def _merged(faces: NDArray[np.complex128]) -> Iterator[Detection]:
    """Yield the best face, averaged with those that agree with it, and drop what it covers."""
    faces = faces[np.argsort(-faces[:, 0].real, kind="stable")]
    scores, pairs = faces[:, 0].real, faces.view(float)
    sizes, centres = pairs[:, 2:4], pairs[:, 4:6]
    starts, ends, areas = centres - sizes / 2, centres + sizes / 2, sizes.prod(axis=1)
    remaining = np.arange(len(faces))
    while len(remaining):
        best = remaining[0]
        sides = np.minimum(ends[remaining], ends[best]) - np.maximum(
            starts[remaining], starts[best]
        )
        shared = np.maximum(sides, 0).prod(axis=1)
        agreeing = remaining[shared >= _SAME_FACE * np.maximum(areas[remaining], areas[best])]
        weights = scores[agreeing] ** 2
        mean = (weights[:, None] * faces[agreeing]).sum(axis=0) / weights.sum()
        size, corner = complex(mean[1]), complex(mean[2] - mean[1] / 2)
        yield Detection(
            float(scores[best]), (corner.real, corner.imag, size.real, size.imag), mean[3:]
        )
        remaining = remaining[shared < _SAME_FACE * np.minimum(areas[remaining], areas[best])]
