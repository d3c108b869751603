"""Columbia Gaze (Smith et al. 2013), in a copy that holds grey strips of the eyes and nose."""

import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from faceage_core.faces.locate import GivenBoxes, Located
from faceage_core.faces.squares import Pyramid
from faceage_core.io.images import Pixels, read_rgb

PEOPLE = 56

_NAME = re.compile(r"(\d+)_2m_(-?\d+)P_(-?\d+)V_(-?\d+)H\.jpg")
_HELD_OUT = (3, 6, 10, 13, 17, 22, 26, 30, 35, 39, 45, 49, 51, 54)  # to compare runs by

_PADDED_SIDE, _LEFT, _TOP = 460, 80, 130  # pixels
_FACE_BOX = (90, 70, 280, 340)  # about where the face would be in a padded strip


class Strip(NamedTuple):
    """One photo. Angles are degrees; the gaze's count from the line to the camera."""

    path: Path
    person: int
    head_yaw: int
    gaze_pitch: int
    gaze_yaw: int

    @property
    def is_test(self) -> bool:
        return self.person % 4 == 0

    @property
    def held_out(self) -> bool:
        return self.person in _HELD_OUT


def strips(sets: Path) -> list[Strip]:
    """List the photos of all people, given the folder of cloned repositories."""
    paths = sorted((sets / "deepgaze/data/dataset").glob("*/*.jpg"), key=lambda path: path.name)
    names = ((path, _NAME.fullmatch(path.name)) for path in paths)
    return [Strip(path, *map(int, name.groups())) for path, name in names if name]


def padded(strip: Strip) -> tuple[Pixels, tuple[slice, slice]]:
    """Return the strip in a picture that has room for a face, and its rows and columns there."""
    pixels = read_rgb(strip.path)
    height, width, _ = pixels.shape
    bottom, right = _PADDED_SIDE - _TOP - height, _PADDED_SIDE - _LEFT - width
    picture = cv2.copyMakeBorder(pixels, _TOP, bottom, _LEFT, right, cv2.BORDER_REPLICATE)
    picture = cv2.blur(picture, (31, 31))
    place = np.s_[_TOP : _TOP + height, _LEFT : _LEFT + width]
    picture[place] = pixels
    return np.asarray(picture), place


def locate(picture: Pyramid) -> Located:
    """Find the eyes in a padded strip, which the landmark net takes for a masked face."""
    (face,) = GivenBoxes([_FACE_BOX]).locate(picture)
    return face
