"""Where the annotated copy of each photo goes."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from faceage_core.io.media import is_video


def copy_paths(photos: Sequence[Path], folder: Path) -> Iterator[Path]:
    """Name each copy after its photo, in the same subfolders, and never like a photo or another."""
    places = [Path(os.path.abspath(photo)) for photo in photos]
    root = os.path.commonpath([place.parent for place in places])
    taken = {_key(photo) for photo in photos}
    for place in places:
        stem = folder / place.parent.relative_to(root) / place.stem
        suffix = ".mp4" if is_video(place) else ".jpg"
        names = (Path(f"{stem}_faces{f'-{number}' * (number > 1)}{suffix}") for number in count(1))
        name = next(name for name in names if _key(name) not in taken)
        taken.add(_key(name))
        yield name


def is_copy(file: Path, folder: Path | None, searched: Path) -> bool:
    """Whether an earlier run left the file in a folder of copies inside a searched one."""
    if folder is None or not re.search(r"_faces(-\d+)?$", file.stem):
        return False
    return (
        folder.resolve() in file.resolve().parents
        and searched.resolve() in folder.resolve().parents
    )


def _key(path: Path) -> str:
    return os.path.realpath(path).casefold()  # many file systems ignore case
