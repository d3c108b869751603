"""Photos with their faces marked."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from faceage_core.analysis.face import Face
from faceage_core.analysis.outputs import OUTPUTS
from faceage_core.analysis.outputs.base import MARK_COLOUR
from faceage_core.io.images import ImageSource, read_rgb

Rectangle = tuple[float, float, float, float]  # left, top, right, bottom

_HIDDEN_COLOUR, _TEXT_COLOUR = "#9e9e9e", "#101010"
_SMALLEST_TEXT = 13  # pixels
_ROOMY = 90  # pixels; a narrower face gets a brief caption


def draw_faces(image: ImageSource, faces: Sequence[Face]) -> Image.Image:
    """Mark each face's box, estimates, main points and direction.

    Parameters
    ----------
    image : path-like, bytes, open binary file, Pillow image, or grey or RGB array
    faces : sequence of Face
        As `analyze` gave them for that image.

    Returns
    -------
    PIL.Image.Image
        An upright copy.

    Examples
    --------
    >>> from matplotlib.cbook import get_sample_data
    >>> from faceage_core import analyze
    >>> photo = get_sample_data("grace_hopper.jpg", asfileobj=False)
    >>> draw_faces(photo, analyze(photo)).size
    (512, 600)
    """
    picture = Image.fromarray(read_rgb(image))
    pen = ImageDraw.Draw(picture)
    for face in faces:
        line_width = max(round(face.height / 110), round(max(picture.size) / 1200), 1)
        colour = _HIDDEN_COLOUR if face.hidden else MARK_COLOUR
        pen.rectangle(_rectangle(face), outline=colour, width=line_width)
        for output in OUTPUTS:
            output.draw(pen, face, line_width)

    taken = np.array([_rectangle(face) for face in faces]).reshape(-1, 4)
    for face in faces:  # the most prominent has the first choice
        taken = np.vstack([taken, _write_caption(pen, face, picture.size, taken)])
    return picture


def _rectangle(face: Face) -> Rectangle:
    return face.x, face.y, face.x + face.width, face.y + face.height


def _write_caption(
    pen: ImageDraw.ImageDraw, face: Face, picture_size: tuple[int, int], taken: NDArray[np.float64]
) -> Rectangle:
    """Write the longest text in the first place that covers nothing, or else that covers least."""
    size = max(round(face.width / 9), round(max(picture_size) / 110), _SMALLEST_TEXT)
    font, choices = _font(size), []
    for is_brief in (False, True) if face.width >= _ROOMY else (True,):
        parts = [] if face.track is None else [f"#{face.track}:"]
        parts += [output.caption(face, is_brief) for output in OUTPUTS]
        text = " ".join(" ".join(parts).split())
        width = pen.textlength(text, font) + 0.5 * size
        choices += [(text, place) for place in _places(face, width, 1.3 * size, picture_size)]
    text, place = min(choices, key=lambda choice: _covered_area(choice[1], taken))
    if text:
        left, top, right, bottom = place
        pen.rectangle(place, fill=MARK_COLOUR)
        middle = (left + right) / 2, (top + bottom) / 2
        pen.text(middle, text, fill=_TEXT_COLOUR, font=font, anchor="mm")
    return place


def _places(
    face: Face, width: float, height: float, picture_size: tuple[int, int]
) -> Iterator[Rectangle]:
    """Yield the places that touch the face's box: above it, below it, and then beside it."""
    left, top, right, bottom = _rectangle(face)
    corners = [(x, y) for y in (top - height, bottom) for x in (left, right - width)]
    corners += [(x, y) for x in (right, left - width) for y in (top, bottom - height)]
    picture_width, picture_height = picture_size
    for x, y in corners:
        x, y = max(min(x, picture_width - width), 0), max(min(y, picture_height - height), 0)
        yield x, y, x + width, y + height


def _covered_area(place: Rectangle, taken: NDArray[np.float64]) -> int:
    sides = np.minimum(taken[:, 2:], place[2:]) - np.maximum(taken[:, :2], place[:2])
    return round(float(sides.clip(0).prod(axis=1).sum()))


@lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
