"""Turned squares around faces, and cutting them out of a photo for the nets.

Points are complex numbers x + iy here, so that turning and scaling are one multiplication.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.io.images import Pixels

Points = NDArray[np.complexfloating[Any, Any]]

LANDMARK_VIEW = 3.6  # eye distances

EYES_APART = 0.36  # in the heights of a detector's box

_MOUTH_DROP = 1.1  # from the eyes to the mouth, in eye distances
_CENTRE = 0.45  # of the way from the eyes to the mouth
_LONGEST_STEP = 1.5  # source pixels a result pixel; beyond it, bilinear sampling aliases


def as_complex(points: NDArray[Any]) -> Points:
    """Return x + iy of (..., 2) or (..., 3) points."""
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def as_pairs(points: Points) -> NDArray[Any]:
    return np.stack([points.real, points.imag], axis=-1)


class Square(NamedTuple):
    """A square whose own coordinates run from -0.5 to 0.5, rightwards and downwards."""

    centre: complex
    side: complex  # its top edge, from left to right

    @classmethod
    def around(cls, anchors: Points, size: float) -> Square:
        """Frame a face upright, `size` eye distances wide, by its eyes, nose and lip corners."""
        left_eye, right_eye, _, left_lip, right_lip = anchors.tolist()
        eyes = (left_eye + right_eye) / 2
        drop = (left_lip + right_lip) / 2 - eyes
        # Turning shortens one of these and nodding the other, so the longer gives the size.
        across, down = right_eye - left_eye, drop / _MOUTH_DROP
        direction = across - 1j * down or 1
        unit = max(abs(across), abs(down), 1)
        return cls(eyes + _CENTRE * drop, size * unit * direction / abs(direction))

    @classmethod
    def around_eyes(cls, eyes: tuple[complex, complex]) -> Square:
        """Frame a frontal face of which only the eyes are known, one eye distance wide."""
        across = eyes[1] - eyes[0]
        return cls(sum(eyes) / 2 + _CENTRE * _MOUTH_DROP * 1j * across, across)

    @classmethod
    def around_box(cls, box: tuple[float, float, float, float], size: float) -> Square:
        """Frame a box's centre upright, `size` times as wide as its longer side."""
        x, y, width, height = box
        return cls(complex(x + width / 2, y + height / 2), complex(size * max(width, height)))

    @classmethod
    def filling(cls, size: int) -> Square:
        """Frame the whole of a picture of (size, size) pixels."""
        return cls((size - 1) * (0.5 + 0.5j), size)

    def frontal_eyes(self) -> tuple[complex, complex]:
        """Undo `around_eyes`."""
        between = self.centre - _CENTRE * _MOUTH_DROP * 1j * self.side
        return between - self.side / 2, between + self.side / 2

    def times(self, size: float) -> Square:
        return Square(self.centre, size * self.side)

    def from_photo(self, points: Points) -> Points:
        return (points - self.centre) / self.side

    def to_cut(self, points: Points, size: int) -> Points:
        """Return where the photo's points lie when the square is cut out `size` pixels wide."""
        return np.asarray((self.from_photo(points) + 0.5 + 0.5j) * size - 0.5 - 0.5j)


def halvings_for(step: float) -> int:
    """Return how often to halve a photo before taking samples `step` pixels apart."""
    return max(math.ceil(math.log2(step / _LONGEST_STEP)), 0)


class Pyramid:
    """A photo and its halvings, each made when it is first needed."""

    def __init__(self, pixels: Pixels) -> None:
        self.height, self.width = pixels.shape[:2]
        self._levels = [pixels]

    @property
    def pixels(self) -> Pixels:
        return self.level(0)

    def level(self, halvings: int) -> Pixels:
        """Return the photo 2 ** halvings times smaller, less any odd last row or column."""
        while len(self._levels) <= halvings:
            last = self._levels[-1]
            height, width = (max(size // 2, 1) for size in last.shape[:2])
            even = last[: 2 * height, : 2 * width]
            half = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(half))
        return self._levels[halvings]

    def level_for(self, step: float) -> tuple[Pixels, int]:
        """Return the level for samples `step` photo pixels apart, and how much smaller it is."""
        halvings = halvings_for(step)
        return self.level(halvings), 2**halvings

    def cut(
        self,
        square: Square,
        size: int,
        border: int = cv2.BORDER_REPLICATE,
        rows: int | None = None,
        finest_step: float = 0,
    ) -> Pixels:
        """Return the square as (size, size) pixels, or only so many `rows` through its middle.

        No level is made that samples `finest_step` photo pixels apart would not need.
        """
        step, rows = square.side / size, rows or size
        pixels, shrink = self.level_for(max(abs(step), finest_step))
        origin = square.centre - step * complex(size - 1, rows - 1) / 2
        origin, step = (origin + 0.5 + 0.5j) / shrink - 0.5 - 0.5j, step / shrink
        matrix = [[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cut = cv2.warpAffine(pixels, np.array(matrix), (size, rows), flags=flags, borderMode=border)
        return np.asarray(cut)


def surroundings(pixels: Pixels, point: complex, reach: float) -> tuple[Pixels, complex]:
    """Return the part of a picture around a point, which is never empty, and its corner."""
    height, width = pixels.shape[:2]
    left = min(max(int(point.real - reach), 0), width - 1)
    top = min(max(int(point.imag - reach), 0), height - 1)
    side = int(2 * reach) + 2
    return pixels[top : top + side, left : left + side], complex(left, top)
