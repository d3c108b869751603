"""Images from files, bytes, Pillow or arrays, as upright 8-bit sRGB pixels."""

import os
from collections.abc import Generator
from contextlib import closing
from io import TextIOBase
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from faceage_core.io.colour_tags import colour_code
from faceage_core.io.files import check_input
from faceage_core.io.image_formats import ImageFile, decoding_errors
from faceage_core.io.levels import eight_bits
from faceage_core.io.pages import current_page, file_pages, swap_red_and_blue
from faceage_core.io.profiles import in_srgb

ImageSource = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image.Image | NDArray[Any]
)
Pixels = NDArray[np.uint8]


def read_rgb(source: ImageSource, bgr: bool = False) -> Pixels:
    """Read an image as a viewer shows it: upright, in sRGB, and on white where it is clear.

    Parameters
    ----------
    source : path, bytes, binary file, PIL.Image.Image or ndarray
        An open file is read from its start if it can seek, and stays open. An array is grey, RGB
        or RGBA, of any real type. Of a file with several pages, the first is read.
    bgr : bool
        Whether an array is BGR or BGRA, as OpenCV's are. Other sources know their own order.

    Returns
    -------
    ndarray of uint8, of shape (H, W, 3)
        The array itself, if it is of that kind already.

    Raises
    ------
    ValueError
        If the source cannot be used. The message gives the cause, and no file's name.

    Examples
    --------
    >>> import numpy as np
    >>> blue = np.array([[[1.0, 0.0, 0.0]]])
    >>> read_rgb(blue, bgr=True).tolist()
    [[[0, 0, 255]]]
    """
    with closing(_pages(source, "RGB", bgr)) as pages:
        return next(pages)


def read_grey(source: ImageSource) -> Pixels:
    """Read an image like `read_rgb`, but in grey.

    Parameters
    ----------
    source : path, bytes, binary file, PIL.Image.Image or ndarray
        As for `read_rgb`.

    Returns
    -------
    ndarray of uint8, of shape (H, W)
        The grey levels.
    """
    with closing(_pages(source, "L", bgr=False)) as pages:
        return next(pages)


def read_pages(source: ImageSource, bgr: bool = False) -> Generator[Pixels]:
    """Read each picture in a file like `read_rgb`, leaving out thumbnails and previews.

    A photo has one. There are several in a multi-page TIFF or HEIC, a stereo MPO or an animation.
    A page that cannot be read raises a ValueError, after those before it.

    Parameters
    ----------
    source : path, bytes, binary file, PIL.Image.Image or ndarray
        As for `read_rgb`. A Pillow image gives only the page that it is on.
    bgr : bool
        As for `read_rgb`.

    Yields
    ------
    ndarray of uint8, of shape (H, W, 3)
        Each page, which is decoded only when it is asked for.

    Examples
    --------
    >>> import io
    >>> from PIL import Image
    >>> scan, first, second = io.BytesIO(), Image.new("L", (4, 3)), Image.new("RGB", (2, 5))
    >>> first.save(scan, "TIFF", save_all=True, append_images=[second])
    >>> [page.shape for page in read_pages(scan)]
    [(3, 4, 3), (5, 2, 3)]
    """
    return _pages(source, "RGB", bgr)


def _pages(source: ImageSource, mode: str, bgr: bool) -> Generator[Pixels]:
    if isinstance(source, np.ndarray):
        yield _from_array(source, mode, bgr)
        return
    with decoding_errors():
        if isinstance(source, Image.Image):
            yield _from_pillow(current_page(source), mode)
        else:
            for page in file_pages(_image_file(source)):
                yield _from_pillow(page, mode)


def _image_file(source: Any) -> ImageFile:
    if isinstance(source, str | os.PathLike):
        check_input(source)
        path = Path(source)
        return path if path.is_file() else path.read_bytes()  # a pipe can be read only once
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, TextIOBase):
        raise ValueError('an image file must be opened in binary mode, with "rb"')
    if not hasattr(source, "read"):
        raise ValueError(
            "an image is a path, bytes, an open file, a Pillow image or an array, "
            f"not {type(source).__name__}"
        )
    if hasattr(source, "seekable") and source.seekable():
        source.seek(0)
    return bytes(source.read())


def _from_pillow(image: Image.Image, mode: str) -> Pixels:
    code, profile, opacity = colour_code(image), image.info.get("icc_profile"), None
    if image.has_transparency_data:
        is_grey = image.mode in ("1", "L", "LA", "La")
        image = image.convert("LA" if is_grey else "RGBA")
        image, opacity = image.convert("L" if is_grey else "RGB"), image.getchannel("A")
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    image = code.to_srgb(image) if code else in_srgb(image, profile)
    if opacity is not None:  # what lies under a clear pixel is not part of the picture
        image = Image.composite(image, Image.new(image.mode, image.size, "white"), opacity)
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _from_array(array: NDArray[Any], mode: str, bgr: bool) -> Pixels:
    if array.ndim < 2 or array.shape[2:] not in [(), (1,), (3,), (4,)] or array.size == 0:
        raise ValueError(f"an image has shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    pixels = eight_bits(array[..., 0] if array.shape[2:] == (1,) else array)
    if bgr and pixels.ndim == 3:
        pixels = swap_red_and_blue(pixels)
    if pixels.shape[2:] == ((3,) if mode == "RGB" else ()):
        return pixels
    return _from_pillow(Image.fromarray(pixels), mode)
