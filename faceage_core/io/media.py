"""Which files are photos and which are videos."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from PIL import Image

_IMAGES = {
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg"),
    *(".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}
_VIDEOS = {
    *(".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".webm", ".wmv"),
}


def is_video(path: Path) -> bool:
    """Go by the name, except that a GIF is a video if it moves."""
    if path.suffix.lower() != ".gif":
        return path.suffix.lower() in _VIDEOS | {".ts"}  # which in a folder is more often code
    try:
        with Image.open(path) as image:
            return bool(getattr(image, "is_animated", False))
    except Exception:  # reading it as a photo will name the cause
        return False


def find_media(
    paths: Iterable[Path],
    videos: bool = True,
    skips: Callable[[Path, Path], bool] = lambda folder, file: False,
) -> Iterator[Path]:
    """Yield files as they are, and the photos and videos below each folder, in order of name."""
    suffixes = _IMAGES | _VIDEOS if videos else _IMAGES
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found = sorted(
            file
            for file in path.rglob("*")
            if file.suffix.lower() in suffixes
            and not file.name.startswith(".")
            and not file.is_dir()
            and not skips(path, file)
        )
        if not found:
            raise ValueError(f"{path} holds no images" + " or videos" * videos)
        yield from found
