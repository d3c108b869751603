"""`faceage train`."""

from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, faces_of, labels_with_ages, track
from faceage_core.training.settings import METHODS, Settings


@click.command()
@click.argument("table", type=options.FILE)
@click.option(
    "--output", "-o", type=options.NEW_FILE, required=True, help="The model file to write."
)
@click.option("--method", type=click.Choice(list(METHODS)), default="ief", help="See below.")
@options.detector
@options.min_size
@options.aligned
@click.option("--features", type=options.TEXTURES, help="Under joint or two-level; ief by default.")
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
    "--label",
    metavar="COLUMN",
    type=str.lower,
    help="joint's second label, expression by default; or two-level's label to split by.",
)
@click.option(
    "--baseline", type=click.Choice(["independent", "pairs"]), help="In place of hidden states."
)
@click.option(
    "--groups", help="Age groups: adaptive (default), none, a width, or first ages as 0,13,20."
)
@click.option(
    "--kernel",
    type=click.Choice(["linear", "poly2", "poly3", "rbf"]),
    help="Of the SVMs; by default the best in validation.",
)
@click.option("--select", type=click.IntRange(1), help="Keep this many features, by mRMR.")
@click.option(
    "--head",
    type=click.Choice(["layer", "svm", "forest"]),
    help="Combines regions; layer by default.",
)
@click.option(
    "--drop", type=click.IntRange(0, 15), multiple=True, help="A region to leave out, row by row."
)
@click.option(
    "--degradation", type=click.Choice(options.DEGRADATIONS), help="To route by; jpeg by default."
)
@click.option(
    "--epochs", type=click.IntRange(1), help="Passes over the faces; 4 for net, 30 for regions."
)
@options.seed
def train(
    table: Path, output: Path, detector: Path | None, min_size: int, aligned: bool, **given: Any
) -> None:
    """Train a model on a table of labelled faces.

    TABLE has the columns path and age, and optionally gender, subject and the eyes' coordinates.

    \b
    ief, gef   learned codes of intensity, or of gradients
    lbp, bif   local binary patterns, or biologically inspired features
    joint      age and a second label together, by a latent SVM
    two-level  first the age group, then the age within it
    regions    a small net for each of 16 regions
    quality    the features that suit each face's image quality
    net        our net, fine-tuned
    """
    from faceage_core.age import save_model
    from faceage_core.analyzer import face_place
    from faceage_core.training.trainers import trainer

    settings = Settings(**given)
    framing, fit, trait, reads_gender = trainer(settings)
    place = face_place(aligned, None, detector, min_size)
    labels = labels_with_ages(table, aligned, reads_gender, trait)
    check_output(output, [table, detector, *(label.path for label in labels)])
    faces, labels = faces_of(table, labels, framing, place)
    if len({label.age for label in labels}) < 2:
        raise ValueError("training needs faces of at least two different ages")
    save_model(fit(faces, labels, track), output)
    size = output.stat().st_size / 1e6
    print(f"Trained {settings.method} on {len(labels):,} faces: {output} ({size:.1f} MB)")
