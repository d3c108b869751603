"""Cutting out whole heads for people to look at."""

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core._base.checks import whole_number
from faceage_core.faces.align import Box
from faceage_core.faces.mesh import ANCHORS
from faceage_core.faces.squares import Pyramid, Square, as_complex
from faceage_core.io.images import Pixels

_HEAD_VIEW = 4.8  # eye distances
_RISE = 0.35  # eye distances, from the middle of the face up to that of the head
_BOX_MARGIN = 1.7


def head_square(box: Box, landmarks: NDArray[np.float32] | None) -> Square:
    """Frame a head upright, with its hair and chin, however far it is turned."""
    if landmarks is None:
        return Square.around_box(box, _BOX_MARGIN)
    points = as_complex(landmarks)
    face = Square.around(points[list(ANCHORS)], 1)
    across = face.from_photo(points).real
    # In profile the mesh's outline lies nearer to the middle of the head than the eyes do.
    sideways = 0.75 * float(across.min() + across.max())
    return Square(face.centre + face.side * complex(sideways, -_RISE), _HEAD_VIEW * face.side)


def cut_head(photo: Pyramid, square: Square, size: int) -> Pixels:
    """Return (size, size, 3) pixels, black past the photo's edges."""
    return photo.cut(square, whole_number("size", size, 1, 8192), cv2.BORDER_CONSTANT)
