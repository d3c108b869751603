"""The three losses of image quality in chapter 6 of Alnajar 2016."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core._base.checks import real_number, whole_number
from faceage_core.faces.align import resize_face
from faceage_core.io.images import Pixels


def compress(face: Pixels, quality: int) -> Pixels:
    """Save and read a JPEG of quality 1 to 99. As in the thesis, 100 is no compression at all."""
    if whole_number("JPEG quality", quality, 1, 100) == 100:
        return face
    _, data = cv2.imencode(".jpg", face, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))


def quantise(face: Pixels, levels: int) -> Pixels:
    """Move each pixel to the middle of one of this many equal ranges."""
    levels = whole_number("the number of grey levels", levels, 2, 256)
    middles = (np.arange(256) * levels // 256 + 0.5) * 256 / levels
    return middles.astype(np.uint8)[face]


def rescale(face: Pixels, factor: float) -> Pixels:
    """Shrink by this factor, and enlarge again."""
    factor, (height, width) = real_number("the factor", factor, 1, 1000), face.shape[:2]
    small = resize_face(face, (max(round(height / factor), 1), max(round(width / factor), 1)))
    return resize_face(small, (height, width))


class Degradation(NamedTuple):
    apply: Callable[[Pixels, Any], Pixels]
    levels: tuple[int, ...]  # the thesis's; the first changes nothing
    unit: str


DEGRADATIONS = {
    "jpeg": Degradation(compress, (100, 75, 50, 25, 10), "JPEG quality"),
    "quantisation": Degradation(quantise, (256, 64, 32, 16, 12, 8), "Grey levels"),
    "scaling": Degradation(rescale, (1, 2, 4, 6, 8), "Times smaller"),
}


def degradation(name: str) -> Degradation:
    if name not in DEGRADATIONS:
        raise ValueError(f"the degradation must be one of {', '.join(DEGRADATIONS)}, not {name!r}")
    return DEGRADATIONS[name]


def degrade(faces: NDArray[Any], name: str, level: float) -> Pixels:
    """Return a copy of faces with a lower quality.

    Parameters
    ----------
    faces : ndarray of uint8, shape (N, H, W)
    name : {"jpeg", "quantisation", "scaling"}
    level : float
        The JPEG quality, the number of grey levels, or how many times smaller.

    Returns
    -------
    ndarray of uint8, shape (N, H, W)
    """
    if faces.dtype != np.uint8 or faces.ndim != 3:
        raise ValueError(
            f"faces to degrade must be (N, H, W) uint8, not {faces.shape} {faces.dtype}"
        )
    apply = degradation(name).apply
    return np.array([apply(face, level) for face in faces], np.uint8).reshape(faces.shape)
