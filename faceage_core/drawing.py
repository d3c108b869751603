"""Photos with their faces marked."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from faceage_core.analyzer import Face
from faceage_core.faces.angles import head_axes
from faceage_core.faces.mesh import FIDUCIALS, NOSE_TIP
from faceage_core.io.images import ImageSource, read_rgb
from faceage_core.io.video import read_frames, video_writer

if TYPE_CHECKING:
    from faceage_core.video import FrameFaces

_MARK, _HIDDEN, _POINTER, _TEXT = "#3ddc84", "#9e9e9e", "#ffd54a", "#101010"


def draw_faces(image: ImageSource, faces: Sequence[Face]) -> Image.Image:
    """Return an upright copy with each face's box, estimates, main points and direction."""
    picture = Image.fromarray(read_rgb(image))
    pen = ImageDraw.Draw(picture)
    for face in faces:
        line = max(round(face.height / 110), round(max(picture.size) / 1200), 1)
        box = (face.x, face.y, face.x + face.width, face.y + face.height)
        pen.rectangle(box, outline=_HIDDEN if face.hidden else _MARK, width=line)
        if face.landmarks is not None and face.height >= 60:
            for x, y, _ in face.landmarks[list(FIDUCIALS)].tolist():
                pen.circle((x, y), max(face.height / 130, 1), fill=_MARK)
            x, y, _ = face.landmarks[NOSE_TIP].tolist()
            nose, _ = head_axes(np.array([face.yaw, face.pitch, face.roll]))
            right, down, _ = 0.5 * face.height * nose
            pen.line((x, y, x + right, y + down), fill=_POINTER, width=line)
    for face in reversed(faces):  # the most prominent face's caption ends on top
        _caption(pen, face, picture.size)
    return picture


def with_video_copy(
    results: "Iterable[FrameFaces]", video: Path, copy: Path
) -> "Iterator[FrameFaces]":
    """Pass each frame's result on, after adding the marked frame to an H.264 copy."""
    # Results lag behind the frames, and decoding twice is cheaper than keeping those.
    with video_writer(copy) as write, closing(read_frames(video)) as frames:
        for result, frame in zip(results, frames, strict=False):
            write(frame.time, np.asarray(draw_faces(frame.pixels, result.faces)))
            yield result


@lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _caption(pen: ImageDraw.ImageDraw, face: Face, picture_size: tuple[int, int]) -> None:
    text = f"{face.age:.0f}" if face.track is None else f"#{face.track}: {face.age:.0f}"
    if face.age_low is not None and face.age_high is not None:
        text += f" ({math.floor(face.age_low)}-{math.ceil(face.age_high)})"
    if face.gender:
        text += f" {face.gender if face.width >= 90 else face.gender[0].upper()}"
    text += "".join(f" {label}" for label in face.traits.values())
    size = max(round(face.width / 9), round(max(picture_size) / 120), 10)
    font = _font(size)
    width, height = pen.textlength(text, font) + 0.5 * size, 1.3 * size
    left, top = max(min(face.x, picture_size[0] - width), 0), max(face.y - height, 0)
    pen.rectangle((left, top, left + width, top + height), fill=_MARK)
    pen.text((left + width / 2, top + height / 2), text, fill=_TEXT, font=font, anchor="mm")
