"""Where a face looks, from a strip of pixels with both its eyes.

A direction is x + iy of its unit vector here, rightwards and downwards, so 0 is the line to the
camera, and turning the picture is one multiplication.
"""

import math
import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.framing import Framing
from faceage_core.faces.locate import Located
from faceage_core.io.images import Pixels
from faceage_core.models import EYES
from faceage_core.nets.graph import Net
from faceage_core.storage.container import read_model_file

EYE_FRAMING = Framing((40, 160), view=1.7, on_eyes=True)
HALF_SHAPE = (40, 80)
# For each face: x, y, the log of their error's spread, and the log-odds that the eyes can be seen.
OUTPUT = "gaze"
LONGEST_BLINK = 0.7  # seconds

_LEAST_APART = 16  # pixels from eye to eye; an iris is then three wide
_MOST_YAW = 65  # degrees of the head, past which the nose hides the far eye
_MOST_SINE = 0.99

# Spreads are in sines. People who were not trained on differ by more than the net expects.
_PERSONAL_SPREAD, _MOST_SPREAD, _ELSEWHERE_SPREAD = 0.01, 0.08, 0.17
_SIDEWAYS_WEIGHT, _VERTICAL_WEIGHT = 1.2, 0.8  # errors are smaller sideways than up and down
_CONTACT_PRIOR = 0.3


class Look(NamedTuple):
    """Degrees from the line to the camera, with the head's signs, and the chance of eye contact."""

    yaw: float
    pitch: float
    contact: float


class EyeNet:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._net = Net.from_arrays(read_model_file(path)[1])

    def __call__(self, strips: Pixels, faces: Sequence[Located]) -> list[Look | None]:
        """Read crops in `EYE_FRAMING`. Eyes that are shut, hidden or too small give None."""
        grey = cv2.cvtColor(strips.reshape(len(strips), -1, 3), cv2.COLOR_RGB2GRAY)
        rows = self._net.on_planes(mirrored_halves(grey))[OUTPUT].tolist()
        return [_look(face, *row) for face, row in zip(faces, rows, strict=True)]


@cache
def shipped_eye_net() -> EyeNet:
    return EyeNet(EYES)


def mirrored_halves(strips: cv2.typing.MatLike) -> NDArray[np.float32]:
    """From N grey strips to (N, 2, 40, 80): each one's left half, and its right half mirrored."""
    rows, columns = HALF_SHAPE
    sides = strips.reshape(-1, rows, 2, columns)
    halves = np.empty((len(sides), 2, rows, columns), np.float32)
    halves[:, 0] = sides[:, :, 0]
    halves[:, 1] = sides[:, :, 1, ::-1]
    return halves


def _look(face: Located, x: float, y: float, log_spread: float, visible: float) -> Look | None:
    across = face.eye_square.side
    is_profile = face.landmarks is not None and abs(face.landmarks.angles[0]) > _MOST_YAW
    if visible < 0 or abs(across) < _LEAST_APART or is_profile:
        return None
    direction = complex(x, y) * across / abs(across)  # the strip was turned level
    direction /= max(abs(direction) / _MOST_SINE, 1)
    yaw = math.atan2(direction.real, math.sqrt(1 - abs(direction) ** 2))
    pitch = math.asin(-direction.imag)
    return Look(math.degrees(yaw), math.degrees(pitch), _contact_chance(x, y, log_spread))


def _contact_chance(x: float, y: float, log_spread: float) -> float:
    """By Bayes' rule: is this direction the net's error on eye contact, or a look elsewhere?"""
    length = math.hypot(_SIDEWAYS_WEIGHT * x, _VERTICAL_WEIGHT * y)
    spread = min(math.exp(log_spread), _MOST_SPREAD) + _PERSONAL_SPREAD
    contact = _CONTACT_PRIOR * _density(length, spread)
    elsewhere = (1 - _CONTACT_PRIOR) * _density(length, _ELSEWHERE_SPREAD)
    return contact / (contact + elsewhere)


def _density(length: float, spread: float) -> float:
    """Of a 2-D error, up to a constant."""
    return math.exp(-length / spread) / spread**2
