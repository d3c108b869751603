"""Reading many images into aligned grey faces, on all cores."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core.faces.align import FACE_SHAPE, align_face, face_box, resize_face
from faceage_core.io.images import ImageSource, read_grey
from faceage_core.kernels._threads import run

# An image with its eye centres, or with None if it is aligned already.
Located = tuple[ImageSource, ArrayLike | None]

_BATCH = 512
_NANOSECONDS_AN_IMAGE = 300_000


class Crop(NamedTuple):
    pixels: NDArray[np.uint8]
    box: tuple[float, float, float, float]


def crop_batches(
    images: Iterable[Located], shape: tuple[int, int] = FACE_SHAPE
) -> Iterator[list[Crop | ValueError]]:
    """Yield lists that hold, for each image in turn, its face or the reason that it has none."""

    def crop_range(batch: Sequence[Located], start: int, stop: int) -> list[Crop | ValueError]:
        return [_crop(*located, shape) for located in batch[start:stop]]

    remaining = iter(images)
    while batch := list(islice(remaining, _BATCH)):
        ranges = run(crop_range, (batch,), len(batch), len(batch) * _NANOSECONDS_AN_IMAGE, None)
        yield [crop for crops in ranges for crop in crops]


def _crop(image: ImageSource, eyes: ArrayLike | None, shape: tuple[int, int]) -> Crop | ValueError:
    try:
        pixels = read_grey(image)
        if eyes is None:
            crop = Crop(resize_face(pixels, shape), (0, 0, pixels.shape[1], pixels.shape[0]))
        else:
            crop = Crop(align_face(pixels, eyes, shape), face_box(pixels, eyes, shape))
    except ValueError as error:
        return ValueError(*error.args)  # without the traceback, which holds the pixels
    return crop if np.ptp(crop.pixels) else ValueError("the face is blank")
