"""What a face's two eyes show in one frame."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces import mesh
from faceage_core.faces.angles import head_axes
from faceage_core.faces.landmarks import Landmarks
from faceage_core.faces.squares import Points, Pyramid, Square, as_complex, as_pairs
from faceage_core.gaze.corners import CornerMatcher
from faceage_core.gaze.trials import Array
from faceage_core.io.images import Pixels, read_grey

EYE_SHAPE = (35, 70)  # from corner to corner
FEATURE_GRID = (3, 5)

_TOP = 15  # of the crop, in its square; a little more of an eye lies above its corners than below
_REACH = 16  # crop pixels from the net's iris, within which its rim is sought
# In eye widths: from between the corners back to the eyeball's centre, and from there to the iris.
_CENTRE_DEPTH, _IRIS_DISTANCE = 0.22, 0.37

_EYES = (mesh.LEFT_EYE, mesh.LEFT_IRIS, 1), (mesh.RIGHT_EYE, mesh.RIGHT_IRIS, -1)
_MIDDLE = (EYE_SHAPE[1] - 1) * (0.5 + 0.5j) - 1j * _TOP
_GRID = np.arange(EYE_SHAPE[1]) + 1j * np.arange(EYE_SHAPE[0])[:, None]


class Eyes(NamedTuple):
    crops: Pixels  # (2, 35, 70) grey, the image's left eye first
    signal: Array  # where on a screen beside the camera they look, up to scale and shift
    opening: float  # in eye widths
    contrast: float  # of the irises' rims


def measure_eyes(frame: Pyramid, landmarks: Landmarks, matchers: Sequence[CornerMatcher]) -> Eyes:
    """`matchers` holds one for each eye, kept through the video."""
    nose, ears = as_complex(head_axes(landmarks.angles)).tolist()
    crops, looks, openings, contrasts, widths = [], [], [], [], []
    for matcher, (lids, iris, inwards) in zip(matchers, _EYES, strict=True):
        outline = as_complex(landmarks.points[list(lids)])
        outer, inner = outline[[0, 8]].tolist()
        square = matcher(frame, Square((outer + inner) / 2, inwards * (inner - outer)), outline)
        crop = read_grey(frame.cut(square, EYE_SHAPE[1])[_TOP : _TOP + EYE_SHAPE[0]])
        rim = _in_crop(square, as_complex(landmarks.points[list(iris)]))
        centre, contrast = _find_iris(crop, rim)
        width = abs(square.side) / max(abs(ears), 0.5)  # as it would be from the front
        offset = square.side * (centre - _MIDDLE) / EYE_SHAPE[1]
        # The iris as seen from the eyeball's centre, which turns with the head.
        looks.append((offset / width + _CENTRE_DEPTH * nose) / _IRIS_DISTANCE)
        openings.append(abs(outline[3:6] - outline[13:10:-1]).mean() / width)
        crops.append(crop)
        contrasts.append(contrast)
        widths.append(width)
    # The camera's left is the screen's right, and one angle reaches farther from farther away.
    look = -np.mean(looks).conjugate() * frame.width / np.mean(widths)
    return Eyes(
        np.array(crops), as_pairs(look), float(np.mean(openings)), float(np.mean(contrasts))
    )


def eye_features(crops: Pixels) -> NDArray[np.float64]:
    """Equalise (..., 35, 70) crops; return the 5 x 3 cells' shares of the light as (..., 15)."""
    if crops.shape[-2:] != EYE_SHAPE or crops.dtype != np.uint8:
        raise ValueError(f"crops must be (..., 35, 70) uint8, not {crops.shape} {crops.dtype}")
    equalised = (
        cv2.equalizeHist(crop).astype(np.float32) for crop in crops.reshape(-1, *EYE_SHAPE)
    )
    cells = [
        cv2.resize(crop, FEATURE_GRID[::-1], interpolation=cv2.INTER_AREA) for crop in equalised
    ]
    sums = np.array(cells, float).reshape(*crops.shape[:-2], 15)
    return np.asarray(sums / np.maximum(sums.sum(axis=-1, keepdims=True), 1))


def _in_crop(square: Square, points: Points) -> Points:
    return np.asarray(square.from_photo(points) * EYE_SHAPE[1] + _MIDDLE)


def _find_iris(crop: Pixels, rim: Points) -> tuple[complex, float]:
    """Return the centre and contrast of the clearest dark circle near the net's iris.

    The net sees an iris as six pixels, and the frame usually holds more.
    """
    smooth = cv2.GaussianBlur(crop.astype(np.float32), (0, 0), 1.2)
    radius = float(np.clip(abs(rim[1] - rim[3]) / 2, 9, 19))
    offsets = np.arange(-23, 24) + 1j * np.arange(-23, 24)[:, None]
    outwards = offsets / np.maximum(abs(offsets), 1) * np.exp(-(((abs(offsets) - radius) / 2) ** 2))
    outwards *= (
        1 - (offsets.imag / np.maximum(abs(offsets), 1)) ** 4
    )  # the lids hide top and bottom
    scores = sum(
        cv2.filter2D(
            cv2.Sobel(smooth, -1, *order),
            -1,
            part.astype(np.float32),
            borderType=cv2.BORDER_CONSTANT,
        )
        for order, part in [((1, 0), outwards.real), ((0, 1), outwards.imag)]
    )
    scores = np.asarray(scores, float) * (abs(_GRID - rim[0]) < _REACH)
    if (best := scores.max()) <= 0:
        return complex(rim[0]), 0.0
    votes = np.maximum(scores - 0.8 * best, 0)
    return complex((votes * _GRID).sum() / votes.sum()), float(best / radius)
