"""The pages of an image as pyramids, with a large JPEG decoded no finer than its faces need."""

import os
from collections.abc import Generator
from contextlib import closing
from functools import cached_property
from pathlib import Path

from faceage_core.faces.squares import Pyramid
from faceage_core.io.image_formats import ImageFile, check_size, decoding_errors, open_image
from faceage_core.io.images import ImageSource, Pixels, read_pages, read_rgb

# A small face makes us decode twice, so it pays only to leave out a lot.
_FEWEST_HALVINGS, _FEWEST_PIXELS = 2, 2_000_000
_MOST_HALVINGS = 3  # that JPEG's blocks of 8 pixels allow


def photo_pyramids(image: ImageSource, halvings: int = 0) -> Generator[Pyramid]:
    """Yield each page, given how often the photo is halved before faces are looked for."""
    file = Path(image) if isinstance(image, str | os.PathLike) and os.path.isfile(image) else image
    may_reduce = halvings >= _FEWEST_HALVINGS
    if may_reduce and isinstance(file, Path | bytes) and (jpeg := _reduced_jpeg(file, halvings)):
        yield jpeg
        return
    with closing(read_pages(image)) as pages:
        yield from map(Pyramid, pages)


class _JpegPyramid(Pyramid):
    """Starts from a reduced copy, and decodes the whole photo only if a finer level is wanted."""

    def __init__(self, file: ImageFile, reduced: Pixels, halvings: int) -> None:
        super().__init__(reduced)
        self.height, self.width = self.height * 2**halvings, self.width * 2**halvings
        self._file, self._halvings = file, halvings

    def level(self, halvings: int) -> Pixels:
        if halvings < self._halvings:
            return self._whole.level(halvings)
        return super().level(halvings - self._halvings)

    @cached_property
    def _whole(self) -> Pyramid:
        return Pyramid(read_rgb(self._file))


def _reduced_jpeg(file: ImageFile, halvings: int) -> Pyramid | None:
    with decoding_errors(), open_image(file) as image:
        width, height = image.size
        halvings = min(halvings, _MOST_HALVINGS)
        shrink = 2**halvings
        # A part of a block at the edge would shift a photo that EXIF turns.
        is_whole_blocks = width % shrink == 0 and height % shrink == 0
        if image.format != "JPEG" or width * height < _FEWEST_PIXELS or not is_whole_blocks:
            return None
        check_size(width, height)
        image.draft(None, (width // shrink, height // shrink))
        return _JpegPyramid(file, read_rgb(image), halvings)
