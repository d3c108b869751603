"""From the rows of a label table to arrays that estimators take."""

from collections.abc import Iterable
from itertools import chain, tee

import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.align import FACE_SHAPE
from faceage_core.faces.crops import crop_batches
from faceage_core.io.labels import Label

_FAILURES_SHOWN = 10


def load_faces(
    labels: Iterable[Label], shape: tuple[int, int] = FACE_SHAPE
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """Return (N, H, W) grey faces and their N ages, which are NaN where the table has none.

    Each image is aligned by its row's eyes or, where the row has none, taken as aligned.
    """
    labels, ahead = tee(labels)
    batches = crop_batches(((label.path, label.eyes) for label in ahead), shape)
    faces, ages, failures = [], [], []
    for crop, label in zip(chain.from_iterable(batches), labels, strict=True):
        if isinstance(crop, ValueError):
            failures.append(f"line {label.line}: {label.path}: {crop}")
        else:
            faces.append(crop.pixels)
            ages.append(label.age)
    if failures:
        summary = f"no face in {len(failures)} of the table's rows:"
        raise ValueError("\n  ".join([summary, *failures[:_FAILURES_SHOWN]]))
    return np.array(faces, np.uint8).reshape(-1, *shape), np.array(ages, float)
