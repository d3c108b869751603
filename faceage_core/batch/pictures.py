"""The annotated copies and the crops of a batch: their names, and saving them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from PIL import Image

from faceage_core.io.outputs import written_whole

# In each picture's comment, so that a later run knows it from the user's own files.
MARK = "Made by faceage"

_LONGEST_STEM = 200  # bytes; file systems take 255 for the whole name
_LONGEST_JPEG_SIDE = 65_500
_MARKED_WITHIN = 4096  # bytes of either end
_MADE_NAME = re.compile(r"(.*)_(faces(-page\d+)?|face\d+|track\d+)\.(jpg|mp4)", re.DOTALL)


def stems(inputs: Sequence[Path], folder: Path) -> list[Path]:
    """Return the start of the names of each input's pictures, in the inputs' own subfolders.

    No two inputs share one, and no name that follows from one is an input's.
    """
    places = [Path(os.path.abspath(path)) for path in inputs]
    root = os.path.commonpath([place.parent for place in places])
    taken = {_key(stem) for path in inputs if (stem := _stem_of(path))}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    found = []
    for place in places:
        short = os.fsencode(place.stem)[:_LONGEST_STEM].decode(errors="ignore")
        stem = plain = folder / place.parent.relative_to(root) / short
        while _key(stem) in taken:
            stem = Path(f"{plain}-{next(numbers[_key(plain)])}")
        taken.add(_key(stem))
        found.append(stem)
    return found


def copy_path(stem: Path, is_video: bool = False, page: int = 0) -> Path:
    return Path(f"{stem}_faces{f'-page{page}' if page else ''}.{'mp4' if is_video else 'jpg'}")


def crop_path(stem: Path, number: int, is_video: bool = False) -> Path:
    return Path(f"{stem}_{'track' if is_video else 'face'}{number}.jpg")


def existing_pictures(stems: Iterable[Path], are_crops: bool) -> Iterator[Path]:
    """Yield the files that the copies, or the crops, with these stems could replace."""
    keys, folders = set(), set()
    for stem in stems:
        keys.add(_key(stem))
        folders.add(stem.parent)
    for folder in sorted(filter(Path.is_dir, folders)):
        for path in sorted(folder.iterdir()):
            if (match := _MADE_NAME.fullmatch(path.name)) and _key(folder / match[1]) in keys:
                is_copy = match[2].startswith("faces")
                if is_copy != are_crops:
                    yield path


def is_ours(path: Path) -> bool:
    """Say whether this is a copy or a crop that `analyze` made."""
    return bool(_MADE_NAME.fullmatch(path.name)) and is_marked(path)


def is_marked(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            start = file.read(_MARKED_WITHIN)
            file.seek(max(file.seek(0, os.SEEK_END) - _MARKED_WITHIN, 0))
            return MARK.encode() in start + file.read()
    except OSError:
        return False


def save_picture(picture: Image.Image, path: Path) -> None:
    """Save a JPEG, smaller if it is too long for that format."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.thumbnail((_LONGEST_JPEG_SIDE, _LONGEST_JPEG_SIDE))
    with written_whole(path) as partial:
        picture.save(partial, quality=90, comment=MARK)


def _stem_of(path: Path) -> Path | None:
    match = _MADE_NAME.fullmatch(path.name)
    return path.parent / match[1] if match else None


def _key(path: Path) -> str:
    return os.path.join(os.path.realpath(path.parent), path.name).casefold()  # as many systems do
