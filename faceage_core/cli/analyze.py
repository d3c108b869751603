"""`faceage analyze`."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, note, progress_bar
from faceage_core.cli.table import printed_table

Writer = Callable[[dict[str, Any]], object]

_WORTH_PROCESSES = 400  # photos; each process takes a fifth of a second to start


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path))
@click.option(
    "--output", "-o", type=options.NEW_FILE, help="Write the rows to a .csv or .jsonl file."
)
@click.option("--draw", type=options.NEW_FOLDER, help="Save annotated copies in this folder.")
@click.option("--tracks", type=options.NEW_FILE, help="Write a summary of each video track there.")
@options.model
@click.option(
    "--pose", type=options.FILE, help="A pose model, to give yaw in place of the landmarks."
)
@click.option("--trait", type=options.FILE, help="A trait model, to add its trait.")
@options.detector
@options.min_size
@options.aligned
@click.option(
    "--eyes",
    type=float,
    nargs=4,
    metavar="X Y X Y",
    help="The eye centres in one photo, the image's left eye first.",
)
@click.option("--resume", is_flag=True, help="Keep the output's rows, and go on after them.")
@options.scheduler
def analyze(
    paths: tuple[Path, ...],
    output: Path | None,
    draw: Path | None,
    tracks: Path | None,
    eyes: tuple[float, ...] | None,
    resume: bool,
    scheduler: str | None,
    **given: Any,
) -> None:
    """Estimate age, gender and pose in photos, videos or folders of them."""
    from faceage_core import batch, cluster
    from faceage_core._base.threads import default_workers
    from faceage_core.io.copies import copy_paths, is_copy
    from faceage_core.io.media import find_media, is_video

    job = batch.Job(
        Path.cwd(), eyes=(eyes[:2], eyes[2:]) if eyes else None, run=os.urandom(8), **given
    )
    files = list(find_media(paths, skips=lambda folder, file: is_copy(file, draw, folder)))
    videos = set(filter(is_video, files))
    if eyes and len(files) > 1:
        raise ValueError(f"--eyes describes one photo, but there are {len(files)}")
    if videos and (eyes or job.aligned):
        raise ValueError(f"--eyes and --aligned describe photos, but {min(videos)} is a video")
    if resume and not output:
        raise ValueError("--resume needs the earlier run's -o")
    inputs = [*files, Path(job.model), job.detector, job.pose, job.trait]
    for table, others in [(output, inputs), (tracks, [*inputs, output])]:
        if table:
            check_output(table, others)

    with ExitStack() as stack:
        stack.enter_context(cluster.on_cluster(scheduler))
        write, summarise, done = _open_tables(stack, output, tracks, job.traits(), resume)
        failures = sum(done.values())
        copies = copy_paths(files, draw) if draw else [None] * len(files)
        todo = [each for each in zip(files, copies, strict=True) if each[0] not in done]
        if not scheduler and len(todo) - len(videos) >= _WORTH_PROCESSES and default_workers() > 1:
            stack.enter_context(cluster.on_processes(min(default_workers(), len(todo) // 100)))
        photos = batch.photo_rows(job, (each for each in todo if each[0] not in videos))
        show = printed_table(bool(videos)) if videos or not output else _nowhere
        for path, copy in progress_bar(todo, "Analysing") if output and not videos else todo:
            if path in videos:
                video = batch.VideoRows(job, (path, copy))
                for row in chain.from_iterable(progress_bar(video, "Following faces")):
                    write(row)
                for summary in video.tracks:
                    summarise(summary)
                    show(summary)
                if row["status"].startswith("error") or not video.tracks:
                    show(row)
            else:
                for row in next(photos):
                    (write if output else show)(row)
            failures += row["status"].startswith("error")
    if failures:
        note(f"{failures} of {len(files)} files could not be used in full; their rows say why")
        raise SystemExit(1)


def _open_tables(
    stack: ExitStack, output: Path | None, tracks: Path | None, traits: list[str], resume: bool
) -> tuple[Writer, Writer, dict[Path, bool]]:
    """Return the two tables' writers, and whether each input that is done already failed."""
    from faceage_core.io import results
    from faceage_core.io.resume import earlier_rows

    more = list(map(results.trait_column, traits))
    tables = [(output, [*results.COLUMNS, *more]), (tracks, [*results.TRACK_COLUMNS, *more])]
    sizes, done = [0, 0], None
    for index, (table, columns) in enumerate(tables):  # before either is touched
        if table and results.result_suffix(table) and resume:
            sizes[index], failed = earlier_rows(table, columns, done)
            done = failed if done is None else done
    write, summarise = (
        stack.enter_context(results.result_writer(table, columns, size)) if table else _nowhere
        for (table, columns), size in zip(tables, sizes, strict=True)
    )
    return write, summarise, done or {}


def _nowhere(row: object) -> None:
    pass
