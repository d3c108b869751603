"""From many files to the rows of `faceage analyze`, and their annotated copies."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from faceage_core import analyzer
from faceage_core.age.storage import Model
from faceage_core.cluster import spread
from faceage_core.faces.crops import Place
from faceage_core.io.results import TRACK_COLUMNS, Row, face_row
from faceage_core.io.video import BrokenVideo
from faceage_core.models import AGE_MODELS

if TYPE_CHECKING:
    from faceage_core.video import FrameFaces

File = tuple[Path, Path | None]  # an input, and where its annotated copy goes

_AT_ONCE = 32  # photos


class Job(NamedTuple):
    """The options of `analyze`, as paths and numbers that any process can load its models from."""

    folder: Path  # that relative paths start from
    model: str
    pose: Path | None
    trait: Path | None
    detector: Path | None
    min_size: int
    aligned: bool
    eyes: tuple[tuple[float, ...], ...] | None
    run: bytes  # unique, since a worker may outlive a model file

    def traits(self) -> list[str]:
        """Return the labels that need columns of their own."""
        model, (_, trait), _ = _loaded(self)
        names = {analyzer.trait_of(model), trait and trait.label_name}
        return sorted(name for name in names if isinstance(name, str) and name != "gender")


@lru_cache(maxsize=1)
def _loaded(job: Job) -> tuple[Model, analyzer.Readers, Place]:
    pose, trait, detector = (
        each and job.folder / each for each in (job.pose, job.trait, job.detector)
    )
    place = analyzer.face_place(job.aligned, job.eyes, detector, job.min_size)
    is_file = job.model not in AGE_MODELS and (job.folder / job.model).exists()
    model = analyzer.age_model(job.folder / job.model if is_file else job.model)
    return model, analyzer.readers(pose, trait), place


def photo_rows(job: Job, photos: Iterable[File]) -> Iterator[list[Row]]:
    """Yield each photo's rows."""
    remaining = iter(photos)
    chunks = iter(lambda: list(islice(remaining, _AT_ONCE)), [])
    return chain.from_iterable(spread(_chunk_rows, job, chunks))


def _chunk_rows(job: Job, photos: list[File]) -> list[list[Row]]:
    model, more, place = _loaded(job)
    results = analyzer.analyze_each(
        ((job.folder / path, place) for path, _ in photos), model, more=more
    )
    rows = []
    for (path, copy), result in zip(photos, results, strict=True):
        if copy and isinstance(result, list):
            from faceage_core.drawing import draw_faces

            draw_faces(job.folder / path, result).save(
                _made_room_for(job.folder / copy), quality=90
            )
        rows.append(_rows(path, result))
    return rows


class VideoRows:
    """Iterate for each frame's rows, and a last one if the video broke. Then take `tracks`."""

    def __init__(self, job: Job, video: File) -> None:
        from faceage_core.video.analysis import FILE_DELAY, VideoAnalyzer

        model, (pose, trait), _ = _loaded(job)
        self._path, self._copy = video
        self._analyzer = VideoAnalyzer(
            FILE_DELAY,
            model=model,
            pose=pose,
            trait=trait,
            detector=job.detector,
            min_size=job.min_size,
        )

    def __iter__(self) -> Iterator[list[Row]]:
        results: Iterator[FrameFaces] = self._analyzer.read(self._path)
        if self._copy:
            from faceage_core.drawing import with_video_copy

            results = with_video_copy(results, self._path, _made_room_for(self._copy))
        try:
            for frame, time, faces in results:
                yield [
                    row | {"frame": frame, "time": round(time, 4)}
                    for row in _rows(self._path, faces)
                ]
        except BrokenVideo as error:
            yield _rows(self._path, error)

    @property
    def tracks(self) -> list[Row]:
        return [face_row(self._path, each, TRACK_COLUMNS) for each in self._analyzer.tracks]


def _rows(path: Path, result: list[analyzer.Face] | ValueError) -> list[Row]:
    if isinstance(result, ValueError):
        return [{"path": str(path), "status": f"error: {result}"}]
    return [face_row(path, face) for face in result] or [{"path": str(path), "status": "no face"}]


def _made_room_for(copy: Path) -> Path:
    copy.parent.mkdir(parents=True, exist_ok=True)
    return copy
