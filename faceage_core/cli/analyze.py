"""`faceage analyze`."""

from contextlib import ExitStack
from pathlib import Path

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, note, track
from faceage_core.cli.table import printed_table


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
def analyze(
    paths: tuple[Path, ...],
    output: Path | None,
    draw: Path | None,
    tracks: Path | None,
    model: str,
    pose: Path | None,
    trait: Path | None,
    detector: Path | None,
    min_size: int,
    aligned: bool,
    eyes: tuple[float, ...] | None,
) -> None:
    """Estimate age, gender and pose in photos, videos or folders of them."""
    from faceage_core.analyzer import age_model, analyze_each, face_place, readers, trait_of
    from faceage_core.cli.rows import photo_rows, track_rows, video_rows
    from faceage_core.io.copies import copy_paths
    from faceage_core.io.media import find_media, is_video
    from faceage_core.io.results import TRACK_COLUMNS, result_suffix, result_writer

    place = face_place(aligned, (eyes[:2], eyes[2:]) if eyes else None, detector, min_size)
    files = list(find_media(paths))
    videos = set(filter(is_video, files))
    if eyes and len(files) > 1:
        raise ValueError(f"--eyes describes one photo, but there are {len(files)}")
    if videos and (eyes or aligned):
        raise ValueError(f"--eyes and --aligned describe photos, but {min(videos)} is a video")
    inputs = [*files, Path(model), detector, pose, trait]
    for table, others in [(output, inputs), (tracks, [*inputs, output])]:
        if table:
            check_output(table, others)
            result_suffix(table)
    loaded, more = age_model(model), readers(pose, trait)
    traits = sorted(
        {trait_of(loaded) or "", more.trait.label_name if more.trait else ""} - {"", "gender"}
    )
    photos = analyze_each(
        ((file, place) for file in files if file not in videos), loaded, more=more
    )

    failures = 0
    with ExitStack() as stack:
        show = printed_table(bool(videos)) if videos or not output else _nowhere
        write = stack.enter_context(result_writer(output, traits)) if output else _nowhere
        keep = (
            stack.enter_context(result_writer(tracks, traits, TRACK_COLUMNS))
            if tracks
            else _nowhere
        )
        copies = copy_paths(files, draw) if draw else [None] * len(files)
        shown = track(files, "Analysing") if output and not videos else files
        for path, copy in zip(shown, copies, strict=True):
            if copy:
                copy.parent.mkdir(parents=True, exist_ok=True)
            if path in videos:
                from faceage_core.video.analysis import FILE_DELAY, VideoAnalyzer

                analyzer = VideoAnalyzer(
                    FILE_DELAY,
                    model=loaded,
                    pose=more.pose,
                    trait=more.trait,
                    detector=detector,
                    min_size=min_size,
                )
                for row in video_rows(path, analyzer, copy):
                    write(row)
                for summary in track_rows(path, analyzer):
                    keep(summary)
                    show(summary)
                if row["status"].startswith("error") or not analyzer.tracks:
                    show(row)
            else:
                for row in photo_rows(path, next(photos), copy):
                    (write if output else show)(row)
            failures += row["status"].startswith("error")
    if failures:
        note(f"{failures} of {len(files)} files could not be used in full; their rows say why")
        raise SystemExit(1)


def _nowhere(row: object) -> None:
    pass
