"""From the rows of a label table to arrays that estimators take."""

from collections.abc import Iterable, Iterator
from itertools import chain, tee
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.align import FACE_SHAPE
from faceage_core.faces.crops import VIEW_FRAMING, Framing, Place, crop_batches
from faceage_core.faces.locate import Finder
from faceage_core.io.images import Pixels
from faceage_core.io.labels import Label

_FAILURES_SHOWN = 10


def load_faces(
    labels: Iterable[Label], shape: tuple[int, int] = FACE_SHAPE, *, detect: bool = False
) -> tuple[Pixels, NDArray[np.float64]]:
    """Return (N, H, W) grey faces and their N ages, which are NaN where the table has none.

    Each image is aligned by its row's eyes. Where the row has none, the image is taken as aligned
    or, with `detect`, its most prominent face is used.
    """
    faces, found, faceless = labelled_crops(
        labels, Framing(shape), Finder() if detect else "aligned"
    )
    _refuse([f"line {label.line}: {label.path}: no face found" for label in faceless])
    return faces, np.array([label.age for label in found], float)


def load_views(labels: Iterable[Label]) -> tuple[Pixels, list[Label]]:
    """Return (N, 112, 112, 3) views for the pose and trait models, and their rows."""
    views, found, _ = labelled_crops(labels, VIEW_FRAMING, Finder())
    return views, found


def labelled_places(labels: Iterable[Label], otherwise: Place) -> Iterator[tuple[Path, Place]]:
    return ((label.path, label.eyes or otherwise) for label in labels)


def labelled_crops(
    labels: Iterable[Label], framing: Framing, otherwise: Place
) -> tuple[Pixels, list[Label], list[Label]]:
    """Return the faces, their rows, and the rows whose photo shows no face."""
    labels, ahead = tee(labels)
    batches = crop_batches(labelled_places(ahead, otherwise), framing, most_faces=1)
    faces, found, faceless, failures = [], [], [], []
    for result, label in zip(chain.from_iterable(batches), labels, strict=True):
        if isinstance(result, ValueError):
            failures.append(f"line {label.line}: {label.path}: {result}")
        elif result:
            faces.append(result[0].pixels)
            found.append(label)
        else:
            faceless.append(label)
    _refuse(failures)
    shape = (-1, *framing.shape, 3) if framing.view else (-1, *framing.shape)
    return np.array(faces, np.uint8).reshape(shape), found, faceless


def _refuse(failures: list[str]) -> None:
    if failures:
        summary = f"no face in {len(failures)} of the table's rows:"
        raise ValueError("\n  ".join([summary, *failures[:_FAILURES_SHOWN]]))
