"""Images from files, Pillow or arrays, as upright 8-bit pixels."""

import os
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from faceage_core._base.extras import needs_extra

ImageSource = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | NDArray[Any]
Pixels = NDArray[np.uint8]

MOST_PIXELS = 2**28  # phones reach 200 million
_HEIC_MARKS = [b"ftyp" + brand for brand in (b"heic", b"heix", b"hevc", b"mif1", b"msf1")]

# Pillow's own limit is global, and by default below that. One that the program has set stays.
if Image.MAX_IMAGE_PIXELS == 2**30 // 12:
    Image.MAX_IMAGE_PIXELS = MOST_PIXELS


def read_rgb(source: ImageSource, bgr: bool = False) -> Pixels:
    """Return the (H, W, 3) pixels of an image's first page. See `read_pages`."""
    with closing(_pages(source, "RGB", bgr)) as pages:
        return next(pages)


def read_grey(source: ImageSource) -> Pixels:
    """Like `read_rgb`, but return (H, W) pixels."""
    with closing(_pages(source, "L", False)) as pages:
        return next(pages)


def read_pages(source: ImageSource, bgr: bool = False) -> Generator[Pixels, None, None]:
    """Yield the RGB pixels of each page: one for a photo, several for a multi-page TIFF.

    A file that cannot be used raises a ValueError with the cause, without the file's name.
    """
    return _pages(source, "RGB", bgr)


def _pages(source: ImageSource, mode: str, bgr: bool) -> Generator[Pixels, None, None]:
    if isinstance(source, np.ndarray):
        if bgr and source.shape[2:] in [(3,), (4,)]:
            source = np.take(source, [2, 1, 0, 3][: source.shape[2]], axis=2)
        yield _from_array(source, mode)
    elif isinstance(source, Image.Image):
        yield _from_pillow(ImageOps.exif_transpose(source), mode)
    elif isinstance(source, str | os.PathLike | bytes) or hasattr(source, "read"):
        yield from _file_pages(source, mode)
    else:
        raise ValueError(
            "an image is a path, bytes, an open file, a Pillow image or an array, "
            f"not {type(source).__name__}"
        )


def _file_pages(source: Any, mode: str) -> Generator[Pixels, None, None]:
    try:
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                file: IO[bytes] = stack.enter_context(open(source, "rb"))
            else:
                file = BytesIO(source if isinstance(source, bytes) else source.read())
            image = _opened(file)
            for page in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
                _check_size(*page.size)
                ImageOps.exif_transpose(page, in_place=True)
                yield _from_pillow(page, mode)
    except UnidentifiedImageError as error:
        raise ValueError("not an image in a format that Pillow reads") from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise ValueError(f"the image has more than {MOST_PIXELS:,} pixels") from error
    except MemoryError as error:
        raise ValueError("there is not enough memory for the image") from error
    except Exception as error:  # Pillow's decoders raise a dozen kinds on damaged files
        raise ValueError(getattr(error, "strerror", None) or str(error)) from error


def _opened(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file)
    except UnidentifiedImageError:
        file.seek(0)  # phones and converters also save it under other names
        if file.read(12)[4:] not in _HEIC_MARKS:
            raise
    with needs_extra("heic", "a HEIC photo"):
        import pillow_heif
    pillow_heif.register_heif_opener()
    return Image.open(file)


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise ValueError(f"the image has more than {MOST_PIXELS:,} pixels: {width} x {height}")


def _from_pillow(image: Image.Image, mode: str) -> Pixels:
    if image.mode.startswith(("I", "F")):  # `convert` would clip these to white
        return _from_array(np.asarray(image), mode)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms  # inks mean little without their profile

        screen = ImageCms.createProfile("sRGB")
        with suppress(ImageCms.PyCMSError):
            image = (
                ImageCms.profileToProfile(image, BytesIO(profile), screen, outputMode="RGB")
                or image
            )
    if image.has_transparency_data:  # what lies under a clear pixel is not part of the picture
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _from_array(array: NDArray[Any], mode: str) -> Pixels:
    if array.ndim < 2 or array.shape[2:] not in [(), (1,), (3,), (4,)] or array.size == 0:
        raise ValueError(f"an image has shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    if array.dtype.kind not in "buif":
        raise ValueError(f"pixels must be real numbers, not {array.dtype}")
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
    return _from_pillow(Image.fromarray(array), mode)
