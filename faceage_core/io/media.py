"""Which files are photos and which are videos, and finding them in folders."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from faceage_core.io.image_formats import IMAGE_SUFFIXES, animation_format, contents
from faceage_core.io.outputs import file_identity
from faceage_core.io.video_formats import VIDEO_SUFFIXES

_ALSO_SOURCE_CODE = (".ts", ".mts", ".mod")  # TypeScript, and Go's modules


def is_video(path: Path) -> bool:
    """Tell a video from a photo.

    Parameters
    ----------
    path : Path
        Any path.

    Returns
    -------
    bool
        Whether it is named like a video, or is a GIF, PNG, WebP or AVIF that moves.
    """
    return path.suffix.lower() in VIDEO_SUFFIXES or animation_format(path) is not None


def find_media(
    paths: Iterable[Path],
    videos: bool = True,
    skips: Callable[[Path, Path], bool] = lambda folder, file: False,
) -> Iterator[Path]:
    """Yield files as they are, and the photos and videos below each folder, in order of name.

    Links to folders are followed, and each folder is searched once. One that cannot be searched
    is yielded itself, so that reading it raises a ValueError with the cause.

    Parameters
    ----------
    paths : iterable of Path
        Files and folders.
    videos : bool
        Whether to look for videos too.
    skips : callable
        Takes one of the folders and a path below it, and says whether to leave that out.

    Yields
    ------
    Path
        Each input.
    """
    suffixes = IMAGE_SUFFIXES | VIDEO_SUFFIXES if videos else IMAGE_SUFFIXES
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        # As text, which is far smaller than paths. The key keeps each folder's files together.
        found = [str(file) for file in _search(path, suffixes) if not skips(path, file)]
        found.sort(key=lambda name: os.path.normcase(name).replace(os.sep, "\0"))
        if not found:
            raise ValueError(f"{path} holds no images" + " or videos" * videos)
        yield from map(Path, found)


def _search(top: Path, suffixes: frozenset[str]) -> Iterator[Path]:
    # A link to a folder above the top is a loop too, and would bring in all that lies beside it.
    searched = {file_identity(above) for above in top.resolve().parents}
    folders = deque([top])
    while folders:
        folder = folders.popleft()
        if (identity := file_identity(folder)) in searched:
            continue
        searched.add(identity)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            yield folder
            continue
        for entry in entries:
            path = folder / entry.name
            if entry.is_symlink() and os.path.isdir(path):
                folders.append(path)  # last, so that a folder goes by its own name if it can
            elif entry.is_dir(follow_symlinks=False):
                folders.appendleft(path)
            elif _is_input(path, suffixes):
                yield path


def _is_input(path: Path, suffixes: frozenset[str]) -> bool:
    suffix = path.suffix.lower()
    if path.name.startswith("."):
        return False
    if not suffix:  # a broken link may stand for a whole folder, as on a disk that is not mounted
        return not os.path.exists(path)
    return suffix in suffixes and not (suffix in _ALSO_SOURCE_CODE and _is_text(path))


def _is_text(path: Path) -> bool:
    try:
        start = contents(path, 8192) if path.is_file() else b""
    except OSError:
        return False
    return bool(start) and b"\0" not in start
