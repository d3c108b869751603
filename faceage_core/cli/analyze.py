"""`faceage analyze`."""

from contextlib import nullcontext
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
@options.model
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
    model: str,
    detector: Path | None,
    min_size: int,
    aligned: bool,
    eyes: tuple[float, ...] | None,
) -> None:
    """Estimate age, gender and pose in images or folders of them."""
    from faceage_core.analyzer import age_model, analyze_each, face_place, trait_of
    from faceage_core.io.images import find_images
    from faceage_core.io.results import face_row, result_writer

    place = face_place(aligned, (eyes[:2], eyes[2:]) if eyes else None, detector, min_size)
    files = list(find_images(paths))
    if eyes and len(files) > 1:
        raise ValueError(f"--eyes describes one photo, but there are {len(files)}")
    if output:
        check_output(output, [*files, Path(model), detector])
    loaded = age_model(model)
    traits = [name for name in [trait_of(loaded)] if name and name != "gender"]
    results = analyze_each(((file, place) for file in files), loaded)
    if draw:
        from faceage_core.drawing import with_copies

        draw.mkdir(parents=True, exist_ok=True)
        results = with_copies(results, files, draw)

    failures = 0
    with result_writer(output, traits) if output else nullcontext(printed_table()) as write:
        shown = track(results, "Analysing", len(files)) if output else results
        for result, path in zip(shown, files, strict=True):
            if isinstance(result, ValueError):
                write({"path": str(path), "status": f"error: {result}"})
                failures += 1
            elif not result:
                write({"path": str(path), "status": "no face"})
            else:
                for face in result:
                    write(face_row(path, face))
    if failures:
        note(f"{failures} of {len(files)} images could not be used; their rows say why")
        raise SystemExit(1)
