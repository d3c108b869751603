"""The rows that `faceage analyze` writes for one file, which also gets its annotated copy."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from faceage_core.analyzer import Face
from faceage_core.cli.common import track
from faceage_core.io.results import TRACK_COLUMNS, Row, face_row
from faceage_core.io.video import BrokenVideo

if TYPE_CHECKING:
    from faceage_core.video import VideoAnalyzer


def photo_rows(path: Path, result: list[Face] | ValueError, copy: Path | None) -> list[Row]:
    if isinstance(result, ValueError):
        return [{"path": str(path), "status": f"error: {result}"}]
    if copy:
        from faceage_core.drawing import draw_faces

        draw_faces(path, result).save(copy, quality=90)
    return _rows(path, result)


def video_rows(path: Path, analyzer: "VideoAnalyzer", copy: Path | None) -> Iterator[Row]:
    """Yield the rows of each frame, and then one for a break."""
    results = analyzer.read(path)
    if copy:
        from faceage_core.drawing import with_video_copy

        results = with_video_copy(results, path, copy)
    try:
        for frame, time, faces in track(results, "Following faces"):
            yield from (
                row | {"frame": frame, "time": round(time, 4)} for row in _rows(path, faces)
            )
    except BrokenVideo as error:
        yield {"path": str(path), "status": f"error: {error}"}


def track_rows(path: Path, analyzer: "VideoAnalyzer") -> list[Row]:
    return [face_row(path, summary, TRACK_COLUMNS) for summary in analyzer.tracks]


def _rows(path: Path, faces: list[Face]) -> list[Row]:
    return [face_row(path, face) for face in faces] or [{"path": str(path), "status": "no face"}]
