"""Reading many images into aligned faces, on all cores."""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Literal, NamedTuple, TypeAlias

import cv2
from numpy.typing import ArrayLike

from faceage_core._base.threads import run
from faceage_core.faces import align
from faceage_core.faces.landmarks import SIDE
from faceage_core.faces.locate import Finder, Located, with_landmarks
from faceage_core.faces.squares import LANDMARK_VIEW, Pyramid, Square
from faceage_core.io.images import ImageSource, Pixels, read_grey, read_rgb

# Where an image's faces are: wherever a finder says, all of the image, or at these eye centres.
Place: TypeAlias = Finder | Literal["aligned"] | ArrayLike

_FIRST_BATCH, _LARGEST_BATCH = 8, 128  # images; the first rows come soon
_NANOSECONDS_AN_IMAGE = 10_000_000


class Framing(NamedTuple):
    """How a model wants its faces."""

    shape: tuple[int, int]
    # RGB, this many eye distances wide; or for None, grey as `align_face` cuts it.
    view: float | None = None


VIEW_FRAMING = Framing((SIDE, SIDE), LANDMARK_VIEW)  # of the pose and trait models


class Crop(NamedTuple):
    pixels: Pixels
    face: Located
    view: Pixels | None = None  # as `VIEW_FRAMING` says, if it was asked for


def crop_batches(
    images: Iterable[tuple[ImageSource, Place]],
    framing: Framing,
    most_faces: int | None = None,
    views: bool = False,
) -> Iterator[list[list[Crop] | ValueError]]:
    """Yield lists that hold, for each image in turn, its faces or why it cannot be used."""

    def crop_range(start: int, stop: int) -> list[list[Crop] | ValueError]:
        return [attempt(image, place) for image, place in batch[start:stop]]

    def attempt(image: ImageSource, place: Place) -> list[Crop] | ValueError:
        try:
            if isinstance(place, Finder):
                photo = Pyramid(read_rgb(image))
                faces = place(photo, None if len(batch) == 1 else 1)[:most_faces]
                return cut_faces(photo, faces, framing, views)
            return _given_face(image, place, framing, views)
        except ValueError as error:
            return ValueError(*error.args)  # without the traceback, which holds the pixels
        except (MemoryError, cv2.error) as error:
            return ValueError(f"the image cannot be processed: {str(error) or 'not enough memory'}")

    remaining, size = iter(images), _FIRST_BATCH
    while batch := list(islice(remaining, size)):
        ranges = run(crop_range, (), len(batch), len(batch) * _NANOSECONDS_AN_IMAGE, None)
        yield [crops for part in ranges for crops in part]
        size = min(2 * size, _LARGEST_BATCH)


def _given_face(image: ImageSource, place: ArrayLike, framing: Framing, views: bool) -> list[Crop]:
    for_nets = bool(framing.view or views)
    photo = Pyramid(read_rgb(image) if for_nets else read_grey(image))
    if isinstance(place, str):
        square = Square.around_eyes(align.aligned_eyes(photo.pixels.shape))
        face = Located((0, 0, photo.width, photo.height), square, None)
    else:
        eyes = align.check_eyes(place, photo.pixels.shape)
        face = Located(align.face_box(eyes, framing.shape), Square.around_eyes(eyes), eyes)
    (crop,) = cut_faces(photo, [with_landmarks(face, photo) if for_nets else face], framing, views)
    if (crop.pixels == crop.pixels[0, 0]).all():
        raise ValueError("the face is blank")
    return [crop]


def cut_faces(photo: Pyramid, faces: list[Located], framing: Framing, views: bool) -> list[Crop]:
    cuts = _cut(photo, faces, framing)
    return list(map(Crop, cuts, faces, _cut(photo, faces, VIEW_FRAMING) if views else repeat(None)))


def _cut(photo: Pyramid, faces: list[Located], framing: Framing) -> list[Pixels]:
    shape, view = framing
    if view or not faces:
        return [photo.cut(face.square.times(view or 1), shape[0]) for face in faces]
    grey = read_grey(photo.pixels)
    return [
        align.cut_by_eyes(grey, face.eyes, shape) if face.eyes else align.resize_face(grey, shape)
        for face in faces
    ]
