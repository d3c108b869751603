"""`faceage train`."""

from pathlib import Path

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, labels_with_ages, note, track


@click.command()
@click.argument("table", type=options.FILE)
@click.option(
    "--output", "-o", type=options.NEW_FILE, required=True, help="The model file to write."
)
@click.option(
    "--method",
    type=click.Choice(["ief", "gef", "lbp", "net"]),
    default="ief",
    help="Learned codes of intensity or gradients, local binary patterns, or our net, fine-tuned.",
)
@options.detector
@options.min_size
@options.aligned
@click.option(
    "--codes", type=click.IntRange(2, 4096), help="Codes to learn, a power of two; 256 by default."
)
@click.option("--hard", is_flag=True, help="Give each pixel to one code.")
@click.option("--per-patch", is_flag=True, help="Learn codes for each cell of the grid.")
@click.option(
    "--centres",
    type=click.IntRange(1, 20_000),
    help="Kernel centres, 8,000 by default; fewer give a smaller, less accurate model.",
)
@click.option(
    "--epochs", type=click.IntRange(1), help="Passes of the net over the faces; 4 by default."
)
@options.seed
def train(
    table: Path,
    output: Path,
    method: str,
    detector: Path | None,
    min_size: int,
    aligned: bool,
    codes: int | None,
    hard: bool,
    per_patch: bool,
    centres: int | None,
    epochs: int | None,
    seed: int,
) -> None:
    """Train an age model on a table of labelled faces.

    TABLE has the columns path and age, and optionally gender, subject and the eyes' coordinates.
    """
    from faceage_core.age import save_model
    from faceage_core.analyzer import face_place
    from faceage_core.faces.labelled import labelled_crops
    from faceage_core.training.trainers import trainer

    framing, fit = trainer(method, codes, hard, per_patch, centres, epochs, seed)
    place = face_place(aligned, None, detector, min_size)
    labels = labels_with_ages(table, aligned, gender=method == "net")
    check_output(output, [table, detector, *(label.path for label in labels)])
    faces, labels, faceless = labelled_crops(track(labels, "Reading faces"), framing, place)
    for label in faceless:
        note(f"{table}: line {label.line}: {label.path}: no face found, so it is left out")
    if len({label.age for label in labels}) < 2:
        raise ValueError("training needs faces of at least two different ages")
    save_model(fit(faces, labels, track), output)
    size = output.stat().st_size / 1e6
    print(f"Trained {method} on {len(labels):,} faces: {output} ({size:.1f} MB)")
