"""Colour profiles. The nets learnt from sRGB, so all other colours are converted to that."""

from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

if TYPE_CHECKING:  # most photos do not pay for importing Little CMS
    from PIL.ImageCms import ImageCmsTransform

_COLOUR_SPACES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}
_SAME_COLOUR = 2  # levels, by which the many sRGB profiles differ among themselves


def in_srgb(image: Image.Image, profile: object) -> Image.Image:
    """Return an image's colours in sRGB.

    Parameters
    ----------
    image : PIL.Image.Image
        In the mode L, RGB or CMYK. It is not changed.
    profile : bytes or None
        Its ICC profile. As in browsers, one that is damaged or for another mode is ignored.

    Returns
    -------
    PIL.Image.Image
        The image itself if there is nothing to convert, and otherwise a new one in RGB.
    """
    if not isinstance(profile, bytes) or _is_standard_srgb(profile):
        return image
    if _COLOUR_SPACES.get(profile[16:20]) != image.mode:
        return image
    transform = _transform(profile, image.mode)
    return transform.apply(image) if transform else image


def _is_standard_srgb(profile: bytes) -> bool:
    """Whether it is the profile that cameras and editors embed, by its size, maker and model."""
    return len(profile) == 3144 and profile[48:56] == b"IEC sRGB"


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """Return the conversion to sRGB, or None if there is none or it changes no colour."""
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(
            BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except ImageCms.PyCMSError:
        return None
    steps = np.arange(0, 256, 15, dtype=np.uint8)
    colours = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(1, -1, 3)
    chart = Image.fromarray(colours).convert(mode)
    change = np.asarray(transform.apply(chart), int) - np.asarray(chart.convert("RGB"))
    return transform if np.abs(change).max() > _SAME_COLOUR else None
