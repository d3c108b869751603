"""What a face's pixels tell of their quality."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core import kernels

_EDGES = np.array([0, 1, 2, 3, 4, 6, 9, 14, 22, 256])
_BLURS = (0.5, 0.8, 1.3, 2.0, 3.2)


def quality_cues(faces: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Describe (N, H, W) faces by how flat, how finely graded and how sharp they are.

    No cue depends on where JPEG's blocks lie, since aligning a face turns and moves them.
    """
    patterns = [
        kernels.lbp_histograms(faces, (1, 1), 8 * radius, radius, "uniform")[:, 0, 0]
        for radius in (1, 2)
    ]
    shares = np.sqrt(np.hstack(patterns) / faces[0].size)
    return np.hstack([shares, [_steps_and_bands(face) for face in faces]], dtype=np.float32)


def _steps_and_bands(face: NDArray[np.uint8]) -> NDArray[Any]:
    values, cues = face.astype(np.int16), []
    for order in (1, 2):
        steps = [abs(np.diff(values, order, axis)).ravel() for axis in (0, 1)]
        counts = np.bincount(np.concatenate(steps).clip(0, 255), minlength=256)
        cues.append(np.sqrt(np.add.reduceat(counts, _EDGES[:-1]) / counts.sum()))
    greys = np.bincount(face.ravel(), minlength=256) / face.size
    cues.append(abs(np.diff(greys)).sum(keepdims=True) / 2)  # a comb if it has few grey levels
    sharp = face.astype(np.float32)
    blurred = [sharp, *(cv2.GaussianBlur(sharp, (0, 0), sigma) for sigma in _BLURS)]
    bands = [
        [cv2.norm(blurred[at], blurred[at + 1], norm) for at in range(len(_BLURS))]
        for norm in (cv2.NORM_L1, cv2.NORM_L2)
    ]
    return np.concatenate([*cues, np.diff(np.log1p(bands)).ravel()])
