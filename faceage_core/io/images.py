"""Images from files, Pillow or arrays, as upright 8-bit pixels."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

ImageSource = str | os.PathLike[str] | Image.Image | NDArray[Any]
Pixels = NDArray[np.uint8]


def read_rgb(source: ImageSource) -> Pixels:
    """Return (H, W, 3) pixels of a path, a Pillow image, or a grey, RGB or RGBA array.

    A file that cannot be used raises a ValueError with the cause, without the file's name.
    """
    return _read(source, "RGB")


def read_grey(source: ImageSource) -> Pixels:
    """Like `read_rgb`, but return (H, W) pixels."""
    return _read(source, "L")


def _read(source: ImageSource, mode: str) -> Pixels:
    if isinstance(source, np.ndarray):
        return _from_array(source, mode)
    if isinstance(source, Image.Image):
        return _from_pillow(ImageOps.exif_transpose(source), mode)
    try:
        with Image.open(source) as image:
            ImageOps.exif_transpose(image, in_place=True)
            return _from_pillow(image, mode)
    except UnidentifiedImageError as error:
        raise ValueError("not an image in a format that Pillow reads") from error
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(getattr(error, "strerror", None) or str(error)) from error


def _from_pillow(image: Image.Image, mode: str) -> Pixels:
    if image.mode.startswith(("I", "F")):  # `convert` would clip these to white
        return _from_array(np.asarray(image), mode)
    if image.mode == "P":
        image = image.convert("RGBA")
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _from_array(array: NDArray[Any], mode: str) -> Pixels:
    if array.ndim < 2 or array.shape[2:] not in [(), (1,), (3,), (4,)] or array.size == 0:
        raise ValueError(f"an image has shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    if array.dtype != np.uint8:
        least, most = float(array.min()), float(array.max())
        if not 0 <= least <= most <= 65535:
            raise ValueError(f"pixels must lie between 0 and 65535, not {least:g} and {most:g}")
        # Resampled 0..1 images overshoot a little, and 16-bit files often use only 10 or 12 bits.
        white = max(most, 1) if most < 2 else max(2 ** int(most).bit_length() - 1, most, 255)
        array = np.rint(array * np.float32(255 / white)).astype(np.uint8)
    if array.shape[2:] == (1,):
        array = array[..., 0]
    if array.shape[2:] == ((3,) if mode == "RGB" else ()):
        return array
    return np.asarray(Image.fromarray(array).convert(mode))
