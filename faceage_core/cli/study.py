"""`faceage study`."""

from itertools import groupby
from pathlib import Path

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, check_plot, progress_bar


@click.command()
@click.argument("table", type=options.FILE)
@click.option("--output", "-o", type=options.NEW_FILE, help="Write the errors to this CSV file.")
@options.plot
@click.option(
    "--degradation",
    "degradations",
    type=click.Choice(options.DEGRADATIONS),
    multiple=True,
    default=options.DEGRADATIONS,
    help="What to try; repeat it for several.",
)
@click.option(
    "--features",
    type=options.TEXTURES,
    multiple=True,
    help="What to compare; by default ring samples and gradients of four widths.",
)
@click.option("--folds", type=click.IntRange(2), default=3, help="Of the cross-validation.")
@options.detector
@options.min_size
@options.aligned
@options.seed
@options.scheduler
def study(
    table: Path,
    output: Path | None,
    plot: Path | None,
    degradations: tuple[str, ...],
    features: tuple[str, ...],
    folds: int,
    detector: Path | None,
    min_size: int,
    aligned: bool,
    seed: int,
    scheduler: str | None,
) -> None:
    """Measure each kind of feature's error as image quality falls.

    TABLE has the columns path and age, and optionally subject and the eyes' coordinates.
    """
    import numpy as np

    from faceage_core.analyzer import face_place
    from faceage_core.cli.samples import faces_of, usable_labels
    from faceage_core.cluster import on_cluster
    from faceage_core.evaluation.study import Experiment, Finding, plot_study, quality_study
    from faceage_core.faces.align import FACE_SHAPE
    from faceage_core.faces.crops import Framing
    from faceage_core.features.presets import quality_features, texture_features
    from faceage_core.io.tables import write_table

    place, labels = face_place(aligned, None, detector, min_size), usable_labels(table, aligned)
    inputs = [table, detector, *(label.path for label in labels)]
    if output:
        check_output(output, inputs)
    if plot:
        check_plot(plot, [*inputs, output])
    click.get_current_context().with_resource(on_cluster(scheduler))
    faces, labels = faces_of(table, labels, Framing(FACE_SHAPE), place)
    experiment = Experiment(
        np.array([row.age for row in labels]), [row.person for row in labels], folds, seed
    )
    compared = {name: texture_features(name, seed) for name in features} or quality_features(seed)
    findings = list(
        quality_study(faces, experiment, compared, list(dict.fromkeys(degradations)), progress_bar)
    )

    print(f"{'Mean absolute error':<19}" + "".join(f"{name:>16}" for name in compared))
    for (name, level), own in groupby(findings, lambda each: each[:2]):
        cells = (f"{each.mae:9.2f} ±{each.deviation:5.2f}" for each in own)
        print(f"{name:<14}{level:>5}" + "".join(cells))
    if output:
        write_table(output, Finding._fields, findings)
    if plot:
        plot_study(findings).savefig(plot, dpi=120)
