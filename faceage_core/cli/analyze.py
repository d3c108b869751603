"""`faceage analyze`."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from faceage_core.cli.common import Aligned, Model, check_output, note, track


def analyze(
    paths: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
    model: Model = None,
    aligned: Aligned = False,
    eyes: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(
            metavar="X Y X Y", help="The eye centres in one photo, the image's left eye first."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Write the rows to a .csv or .jsonl file.", dir_okay=False
        ),
    ] = None,
) -> None:
    """Estimate the age of the face in each image."""
    if aligned == (eyes is not None):
        raise ValueError("say where the faces are: give either --aligned or --eyes X Y X Y")

    from faceage_core.analyzer import Face, age_model, analyze_each
    from faceage_core.io.images import find_images
    from faceage_core.io.results import result_writer

    files = list(find_images(paths))
    if eyes and len(files) > 1:
        raise ValueError(f"--eyes describes one photo, but there are {len(files)}")
    if output:
        check_output(output, [*files, model])
    centres = (eyes[:2], eyes[2:]) if eyes else None
    results = analyze_each(((file, centres) for file in files), age_model(model))
    failures = 0
    with result_writer(output) if output else nullcontext(_print_row) as write:
        if output:
            results = iter(track(results, "Analysing", len(files)))
        else:
            print("  age  path")
        for result, path in zip(results, files, strict=True):
            if isinstance(result, Face):
                numbers = {name: round(value, 1) for name, value in asdict(result).items()}
                write({"path": str(path), **numbers, "status": "ok"})
            else:
                write({"path": str(path), "status": f"error: {result}"})
                failures += 1
    if failures:
        note(f"{failures} of {len(files)} images gave no age; their rows say why")
        raise typer.Exit(1)


def _print_row(row: dict[str, Any]) -> None:
    path = typer.format_filename(row["path"])
    print(f"{row['age']:5.1f}  {path}" if "age" in row else f"    -  {path}  ({row['status']})")
