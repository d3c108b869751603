"""What TIFF's tags say about a page, where Pillow does not act on it."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

Tags = Mapping[int, Any]

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # the last two are BigTIFF's

_REDUCED_OR_MASK = 0b101  # bits of NewSubfileType
_REDUCED = 2  # in SubfileType, its forerunner
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_SEPARATE_PLANES = 2


def tags_of(image: Image.Image) -> Tags:
    """Return the tags of an image's current page; none unless it is a TIFF."""
    return getattr(image, "tag_v2", {})


def each_pages_tags(data: bytes) -> Iterator[Tags]:
    """Yield the tags of each page of a TIFF file, also where Pillow cannot read its pixels."""
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    header = data[:16] if b"+" in data[:4] else data[:8]
    file, seen = BytesIO(data), set()
    offset = ImageFileDirectory_v2(header).next
    while offset and offset not in seen:
        seen.add(offset)
        file.seek(offset)
        tags = ImageFileDirectory_v2(header)
        tags.next = 0
        tags.load(file)
        yield tags
        offset = tags.next


def is_preview(tags: Tags) -> bool:
    """Return whether a page is a smaller copy of another, or its mask."""
    is_marked = bool(tags.get(Tag.NewSubfileType, 0) & _REDUCED_OR_MASK)
    return is_marked or tags.get(Tag.SubfileType) == _REDUCED


def is_deep(tags: Tags) -> bool:
    """Return whether a page's samples have more than 8 bits."""
    return bool(max(tags.get(Tag.BitsPerSample, (1,))) > 8)


def is_negative(tags: Tags) -> bool:
    """Return whether 0 is white in a page that decoders leave so, as they do past 8 bits."""
    return is_deep(tags) and tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO


def is_grey_or_rgb(tags: Tags) -> bool:
    """Return whether a page's samples are levels of light, not inks or a palette's indices."""
    return tags.get(Tag.PhotometricInterpretation) in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB)


def has_deep_planes(tags: Tags) -> bool:
    """Return whether a page keeps each colour in a plane of its own, with more than 8 bits."""
    is_planar = tags.get(Tag.PlanarConfiguration) == _SEPARATE_PLANES
    return is_planar and is_deep(tags) and tags.get(Tag.SamplesPerPixel, 1) > 1


def load_page(image: Any) -> None:
    """Read the pixels of a Pillow TIFF's current page, avoiding three faults of Pillow's."""
    exif = image.getexif()
    for table in (IFD.Exif, IFD.GPSInfo, IFD.Interop):  # damage to these would stop the loading
        if table in exif and not _is_readable(exif, table):
            del exif[table]

    if has_deep_planes(image.tag_v2):  # uncompressed ones would be read as 8-bit planes
        depth = ";16L" if image.tag_v2.prefix == b"II" else ";16B"
        image.tile = [
            tile._replace(args=(tile.args[0][0] + depth, *tile.args[1:]))
            if tile.codec_name == "raw"
            else tile
            for tile in image.tile
        ]

    # A file with a name would be mapped into memory, and a turned one with its sides swapped.
    name, image.filename = image.filename, ""
    try:
        image.load()
    finally:
        image.filename = name


def _is_readable(exif: Image.Exif, table: int) -> bool:
    try:
        exif.get_ifd(table)
    except Exception:
        return False
    return True
