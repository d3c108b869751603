"""`faceage train`."""

from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, progress_bar
from faceage_core.training.settings import BASELINES, METHODS, Settings


@click.command()
@click.argument("table", type=options.FILE)
@click.option(
    "--output", "-o", type=options.NEW_FILE, required=True, help="The model file to write."
)
@click.option("--method", type=click.Choice(list(METHODS)), default="ief", help="See below.")
@options.detector
@options.min_size
@options.aligned
@click.option(
    "--features",
    type=click.Choice([*options.TEXTURES.choices, "none"]),
    help="Under joint, two-level or dynamics; ief by default.",
)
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
    help="What joint (expression) or trait (gender) learns, or what to split two levels by.",
)
@click.option(
    "--baseline",
    type=click.Choice([name for names in BASELINES.values() for name in names]),
    help="What the papers compare joint, dynamics or trait with.",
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
@click.option(
    "--until",
    type=click.Choice(["onset", "apex", "offset"]),
    help="The last phase that dynamics uses.",
)
@options.frame_size
@click.option("--words", type=click.IntRange(1, 20_000), help="SIFT codewords of pose or trait.")
@click.option("--poses", help="Their yaws in degrees; -90,-45,0,45,90 by default.")
@click.option(
    "--density",
    type=click.Choice(["gaussian", "cauchy", "kernel"]),
    help="Of pose; gaussian by default.",
)
@options.seed
@options.scheduler
def train(
    table: Path,
    output: Path,
    detector: Path | None,
    min_size: int,
    aligned: bool,
    scheduler: str | None,
    **given: Any,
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
    dynamics   how the face moves in a smile, with its appearance; paths are clips
    pose       yaw from SIFT codewords; needs the column yaw, and no age
    trait      any label, from a codebook for each pose; needs no age
    """
    from faceage_core.age import save_model
    from faceage_core.analyzer import face_place
    from faceage_core.cli.samples import expressions_of, faces_of, usable_labels
    from faceage_core.cluster import on_cluster
    from faceage_core.training.trainers import trainer

    settings = Settings(**given)
    plan, place = trainer(settings), face_place(aligned, None, detector, min_size)
    if plan.framing is None and (aligned or detector):
        raise ValueError("--aligned and --detector apply to photos, not to clips")
    labels = usable_labels(table, aligned, plan.needs, **plan.columns)
    check_output(output, [table, detector, *(label.path for label in labels)])
    click.get_current_context().with_resource(on_cluster(scheduler))
    samples: Any
    if plan.framing:
        samples, labels = faces_of(table, labels, plan.framing, place)
    else:
        samples, labels = expressions_of(table, labels, settings.frame_size, plan.needs_volume)
    if "age" in plan.needs and len({label.age for label in labels}) < 2:
        raise ValueError("training needs faces of at least two different ages")
    save_model(plan.fit(samples, labels, progress_bar), output)
    size, kind = output.stat().st_size / 1e6, "faces" if plan.framing else "clips"
    print(f"Trained {settings.method} on {len(labels):,} {kind}: {output} ({size:.1f} MB)")
