"""The rows of each file of a batch, and its pictures."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

from faceage_core.analysis.analyzer import ImageFaces
from faceage_core.analysis.face import Face
from faceage_core.batch import pictures
from faceage_core.batch.options import Options, Tools
from faceage_core.batch.rows import Layout, Row, status_row
from faceage_core.io.images import Pixels, read_pages

if TYPE_CHECKING:
    from faceage_core.analysis.video import FrameFaces


class Input(NamedTuple):
    """A file to analyse, and the start of the names of its copy and of its crops."""

    name: str  # a batch keeps all of these, and a Path takes five times the memory
    is_video: bool
    copy_stem: Path | None = None
    crop_stem: Path | None = None

    @property
    def path(self) -> Path:
        return Path(self.name)


class FileResult(NamedTuple):
    """`tracks` is complete once `rows` has been read to its end."""

    rows: Iterable[Row]
    tracks: list[Row]


class Worker(Tools):
    """Analyses files."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.layout = Layout(self.analyzer, options.landmarks, bool(options.crops))

    def results(self, inputs: list[Input]) -> Iterator[FileResult]:
        """Take one video, or any number of photos."""
        if inputs[0].is_video:
            tracks: list[Row] = []
            yield FileResult(self._video_rows(inputs[0], tracks), tracks)
            return
        images = ((self.options.folder / each.path, self.locator) for each in inputs)
        for photo, faces in zip(inputs, self.analyzer.faces_in(images), strict=True):
            yield FileResult(self._photo_rows(photo, faces), [])

    def _photo_rows(self, photo: Input, faces: ImageFaces) -> list[Row]:
        rows, crops = [], 0
        has_pages = len(faces.pages) + bool(faces.error) > 1
        for page, own in enumerate(faces.pages):
            for row in self._rows(photo.path, own):
                if photo.crop_stem and own:
                    row["crop"] = str(pictures.crop_path(photo.crop_stem, crops))
                    crops += 1
                rows.append(row | {"frame": page} if has_pages else row)
        errors = [faces.error] if faces.error else []
        try:
            self._save_pictures(photo, faces.pages)
        except (OSError, ValueError, MemoryError) as error:
            errors.append(f"its pictures cannot be saved: {error}")
        return rows + [status_row(photo.path, f"error: {error}") for error in errors]

    def _save_pictures(self, photo: Input, pages: list[list[Face]]) -> None:
        if not (photo.copy_stem or photo.crop_stem):
            return
        from faceage_core.plotting.annotate import draw_faces

        crops = 0
        with closing(read_pages(self.options.folder / photo.path)) as pixels_of_pages:
            for page, (faces, pixels) in enumerate(zip(pages, pixels_of_pages, strict=False)):
                if photo.copy_stem:
                    path = pictures.copy_path(photo.copy_stem, page=page)
                    pictures.save_picture(draw_faces(pixels, faces), self.options.folder / path)
                for face in faces:
                    if photo.crop_stem:
                        self._save_crop(face, pixels, pictures.crop_path(photo.crop_stem, crops))
                        crops += 1

    def _video_rows(self, video: Input, tracks: list[Row]) -> Iterator[Row]:
        from faceage_core.analysis.video import FILE_DELAY, VideoAnalyzer
        from faceage_core.io.video import BrokenVideo

        analyzer = VideoAnalyzer(
            FILE_DELAY,
            model=self.models.age,
            pose=self.models.pose,
            trait=self.models.trait,
            gaze=self.models.gaze,
            detector=self.detector,
            min_size=self.options.min_size,
            min_score=self.options.min_score,
        )
        results = analyzer.read(self.options.folder / video.path)
        errors: list[str] = []
        if video.copy_stem or video.crop_stem:
            results = self._with_pictures(video, results, errors)
        try:
            for frame, time, faces in results:
                for row in self._rows(video.path, faces):
                    if video.crop_stem and faces:
                        row["crop"] = str(pictures.crop_path(video.crop_stem, row["track"], True))
                    yield row | {"frame": frame, "time": round(time, 4)}
        except BrokenVideo as error:
            errors.append(str(error))
        yield from (status_row(video.path, f"error: {error}") for error in errors)
        tracks += [self.layout.track_row(video.path, track) for track in analyzer.tracks]

    def _with_pictures(
        self, video: Input, results: "Iterator[FrameFaces]", errors: list[str]
    ) -> "Iterator[FrameFaces]":
        """Pass each frame's result on, and save the marked copy and each track's clearest crop."""
        import numpy as np
        from av import FFmpegError

        from faceage_core.io.video import read_frames, video_writer
        from faceage_core.plotting.annotate import draw_faces

        folder, best = self.options.folder, dict[int, float]()
        unsent: list[FrameFaces] = []
        try:
            with ExitStack() as stack:
                # Results lag behind the frames, and decoding twice is cheaper than keeping those.
                frames = stack.enter_context(closing(read_frames(folder / video.path)))
                if video.copy_stem:
                    path = folder / pictures.copy_path(video.copy_stem, is_video=True)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write = stack.enter_context(video_writer(path, comment=pictures.MARK))
                for result, frame in zip(results, frames, strict=False):
                    unsent.append(result)
                    if video.copy_stem:
                        write(frame.time, np.asarray(draw_faces(frame.pixels, result.faces)))
                    if video.crop_stem:
                        self._save_better_crops(video.crop_stem, result.faces, frame.pixels, best)
                    yield unsent.pop()
        except (OSError, FFmpegError) as error:
            errors.append(f"its pictures cannot be saved: {error}")
            yield from unsent
            yield from results

    def _save_better_crops(
        self, stem: Path, faces: list[Face], pixels: Pixels, best: dict[int, float]
    ) -> None:
        for face in faces:
            quality = (face.score or 0) * face.height / (1 + abs(face.yaw) / 45)
            if face.track is not None and quality > 1.1 * best.get(face.track, 0):
                best[face.track] = quality
                self._save_crop(face, pixels, pictures.crop_path(stem, face.track, is_video=True))

    def _save_crop(self, face: Face, pixels: Pixels, path: Path) -> None:
        pictures.save_picture(Image.fromarray(face.crop(pixels)), self.options.folder / path)

    def _rows(self, path: Path, faces: list[Face]) -> list[Row]:
        return [self.layout.face_row(path, face) for face in faces] or [status_row(path, "no face")]
