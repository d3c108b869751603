"""Aligning a face by its eye centres."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core.faces.squares import surroundings

EyePair = tuple[complex, complex]  # the image's left one first
Box = tuple[float, float, float, float]  # x, y, width, height

FACE_SHAPE = (128, 128)

# As shares of the crop's height. These are UTKFace's; at 125 x 100 they give about the thesis's.
EYE_DISTANCE = 50 / 128
EYE_LEVEL = 37 / 128


def check_eyes(eyes: ArrayLike, image_shape: tuple[int, ...]) -> tuple[complex, complex]:
    """Return a user's eye centres as x + iy, if they can be right."""
    points = np.asarray(eyes, float)
    if points.shape != (2, 2):
        raise ValueError(f"eyes must be ((left x, left y), (right x, right y)), not {eyes!r}")
    height, width = image_shape[:2]
    if not ((points >= 0) & (points <= (width, height))).all():
        raise ValueError(f"the eyes {points.tolist()} lie outside the {width} x {height} image")
    left, right = (complex(*point) for point in points)
    if abs(right - left) < 2:
        raise ValueError(f"the eyes {points.tolist()} are less than 2 pixels apart")
    if right.real < left.real:
        raise ValueError(
            f"the left eye of {points.tolist()} is on the right; left means left in the image"
        )
    return left, right


def _between_eyes(shape: tuple[int, ...]) -> complex:
    return complex(shape[1] / 2 - 0.5, EYE_LEVEL * shape[0] - 0.5)


def _crop_to_image(eyes: EyePair, shape: tuple[int, int]) -> tuple[complex, complex]:
    """Return (turn, origin): the crop's point z = x + iy lies at `turn * z + origin`."""
    left, right = eyes
    turn = (right - left) / (EYE_DISTANCE * shape[0])
    return turn, (left + right) / 2 - turn * _between_eyes(shape)


def align_face(
    image: NDArray[Any], eyes: ArrayLike, shape: tuple[int, int] = FACE_SHAPE
) -> NDArray[Any]:
    """Cut out a face with its eyes level and in fixed places.

    Parameters
    ----------
    image : ndarray of shape (H, W) or (H, W, channels)
        It is extended by repeating its edge pixels.
    eyes : ((x, y), (x, y))
        The eye on the image's left, then the one on its right.
    shape : (int, int)
        Height and width of the crop.

    Returns
    -------
    ndarray
        Of that shape, with the image's channels and type.

    Examples
    --------
    >>> align_face(np.zeros((300, 400), np.uint8), ((170, 120), (230, 125))).shape
    (128, 128)
    """
    return cut_by_eyes(image, check_eyes(eyes, image.shape), shape)


def cut_by_eyes(image: NDArray[Any], eyes: EyePair, shape: tuple[int, int]) -> NDArray[Any]:
    turn, origin = _crop_to_image(eyes, shape)
    # Only the face's surroundings are shrunk, so the time does not grow with the photo.
    centre, reach = origin + turn * complex(shape[1], shape[0]) / 2, abs(turn) * max(shape)
    image, corner = surroundings(image, centre, reach)
    origin -= corner

    matrix = np.array([[turn.real, -turn.imag, origin.real], [turn.imag, turn.real, origin.imag]])
    if abs(turn) > 1:  # a warp alone would alias fine detail into false texture
        size = np.array(image.shape[1::-1])
        smaller = np.maximum(np.rint(size / abs(turn)), 1).astype(int)
        image = cv2.resize(image, smaller.tolist(), interpolation=cv2.INTER_AREA)
        matrix[:, 2] += 0.5
        matrix *= (smaller / size)[:, None]
        matrix[:, 2] -= 0.5
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def face_box(eyes: EyePair, shape: tuple[int, int] = FACE_SHAPE) -> Box:
    """Return an upright box with the centre and size of the crop."""
    turn, origin = _crop_to_image(eyes, shape)
    size = complex(shape[1], shape[0])
    corner = turn * (size - 1 - 1j) / 2 + origin + 0.5 + 0.5j - abs(turn) * size / 2
    return corner.real, corner.imag, abs(turn) * size.real, abs(turn) * size.imag


def aligned_eyes(image_shape: tuple[int, ...]) -> EyePair:
    """Return where the eyes lie in an image that is one aligned face."""
    middle, half = _between_eyes(image_shape), EYE_DISTANCE * image_shape[0] / 2
    return middle - half, middle + half


def resize_face(face: NDArray[Any], shape: tuple[int, int] = FACE_SHAPE) -> NDArray[Any]:
    """Stretch a face that is aligned already to (height, width)."""
    method = cv2.INTER_AREA if face.shape[0] >= shape[0] else cv2.INTER_CUBIC
    return cv2.resize(face, shape[::-1], interpolation=method)
