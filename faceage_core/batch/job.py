"""A batch's inputs, and sharing them out among threads, processes or a cluster."""

import os
import pickle
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby, islice, repeat
from pathlib import Path

from faceage_core import cluster
from faceage_core._base.threads import default_workers
from faceage_core.batch import pictures
from faceage_core.batch.options import Options
from faceage_core.batch.results import FileResult, Input, Worker
from faceage_core.batch.rows import Row
from faceage_core.io.media import find_media, is_video

_PHOTOS_A_TASK = 32
_ROWS_A_PACK = 1000
# A process that is not forked takes a fifth of a second to start, which this much work repays.
_PHOTOS_A_PROCESS = 200
_VIDEO_BYTES_A_PHOTO = 5_000  # that take as long

_workers: dict[bytes, Worker] = {}  # in a process that is sent tasks: the latest run's


class Job:
    """The photos and videos in some files and folders, ready to be analysed."""

    def __init__(self, paths: Iterable[Path], options: Options) -> None:
        self.options = options
        self.model_files = options.model_files()
        self.worker = Worker(options)
        self.layout = self.worker.layout
        _ = self.worker.locator  # so that a wrong option is refused before any file is written

        made_in = [Path(os.path.realpath(each)) for each in (options.draw, options.crops) if each]

        def is_our_picture(_: Path, file: Path) -> bool:
            is_ours = bool(made_in) and pictures.is_ours(file)
            return is_ours and any(file.resolve().is_relative_to(each) for each in made_in)

        files = list(map(str, find_media(paths, skips=is_our_picture)))
        copies, crops = (
            pictures.stems(list(map(Path, files)), folder) if folder and files else repeat(None)
            for folder in (options.draw, options.crops)
        )
        are_videos = map(is_video, map(Path, files))
        self.inputs = list(map(Input, files, are_videos, copies, crops, strict=False))

        if options.eyes and len(files) > 1:
            raise ValueError(f"--eyes describes one photo, but there are {len(files)}")
        videos = [each.path for each in self.inputs if each.is_video]
        if videos and (options.eyes or options.aligned):
            raise ValueError(f"--eyes and --aligned describe photos, but {videos[0]} is a video")

    def existing_pictures(self, inputs: list[Input]) -> list[Path]:
        """Return the files that these inputs' copies and crops could replace."""
        copies = filter(None, (each.copy_stem for each in inputs))
        crops = filter(None, (each.crop_stem for each in inputs))
        return [
            *pictures.existing_pictures(copies, are_crops=False),
            *pictures.existing_pictures(crops, are_crops=True),
        ]

    def results(self, inputs: list[Input]) -> Generator[FileResult]:
        """Yield each input's result in turn. Within `cluster.on_cluster`, that does the work."""
        if not cluster.is_spread():
            for task in _tasks(inputs):
                yield from self.worker.results(task)
            return
        for packed in cluster.spread(_packed_results, self.options, _tasks(inputs)):
            yield from (FileResult(_unpacked(packs), tracks) for packs, tracks in packed)


def on_enough_processes(inputs: list[Input]) -> AbstractContextManager[None]:
    """Within this, `Job.results` uses as many processes as help, unless it has a cluster."""
    count = 1 if cluster.is_spread() else _processes_for(inputs)
    return cluster.on_processes(count) if count > 1 else nullcontext()


def _tasks(inputs: list[Input]) -> Iterator[list[Input]]:
    for are_videos, run in groupby(inputs, lambda each: each.is_video):
        while task := list(islice(run, 1 if are_videos else _PHOTOS_A_TASK)):
            yield task


def _processes_for(inputs: list[Input]) -> int:
    if len(inputs) < 2:
        return 1
    videos = [each.path for each in inputs if each.is_video and each.path.is_file()]
    photos = len(inputs) - len(videos)
    work = photos + sum(path.stat().st_size for path in videos) / _VIDEO_BYTES_A_PHOTO
    tasks = len(videos) + photos // _PHOTOS_A_TASK
    return min(default_workers(), int(work // _PHOTOS_A_PROCESS), tasks)


def _packed_results(options: Options, task: list[Input]) -> list[tuple[list[bytes], list[Row]]]:
    """Analyse in another process. An hour's rows would take a lot of memory, so they are packed."""
    if (worker := _workers.get(options.run)) is None:
        _workers.clear()
        worker = _workers[options.run] = Worker(options)
    results = []
    for rows, tracks in worker.results(task):
        remaining, packs = iter(rows), []
        while some := list(islice(remaining, _ROWS_A_PACK)):
            packs.append(zlib.compress(pickle.dumps(some), level=1))
        results.append((packs, tracks))
    return results


def _unpacked(packs: list[bytes]) -> Iterator[Row]:
    for pack in packs:
        yield from pickle.loads(zlib.decompress(pack))
