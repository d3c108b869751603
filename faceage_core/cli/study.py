"""`faceage study`."""

from itertools import groupby
from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import progress_bar
from faceage_core.training.methods.texture import DEGRADATIONS, TEXTURES


@click.command()
@options.labels
@click.option("--output", "-o", type=options.NEW_FILE, help="Write the errors to this CSV file.")
@options.plot
@click.option(
    "--degradation",
    "degradations",
    type=click.Choice(DEGRADATIONS),
    multiple=True,
    default=DEGRADATIONS,
    help="What to try; repeat it for several.",
)
@click.option(
    "--features",
    type=click.Choice(TEXTURES),
    multiple=True,
    help="What to compare; by default ring samples and gradients of four widths.",
)
@click.option("--folds", type=click.IntRange(2), default=3, help="Of the cross-validation.")
@options.finding
@options.seed
@options.overwrite
@options.scheduler
def study(
    table: Path,
    output: Path | None,
    plot: Path | None,
    degradations: tuple[str, ...],
    features: tuple[str, ...],
    folds: int,
    seed: int,
    overwrite: bool,
    scheduler: str | None,
    **finding: Any,
) -> None:
    """Measure each kind of feature's error as image quality falls.

    LABELS is as for `train`.
    """
    import numpy as np

    from faceage_core.cli.datasets import files_read, open_dataset
    from faceage_core.cluster import on_cluster
    from faceage_core.evaluation.study import Experiment, Finding, quality_study
    from faceage_core.features.presets import quality_features, texture_features
    from faceage_core.io.outputs import PLOT_SUFFIXES, check_outputs, check_suffix
    from faceage_core.io.tables import write_table

    dataset = open_dataset(table, **finding)
    labels = dataset.labels("age")
    check_suffix(plot, PLOT_SUFFIXES)
    check_outputs([output, plot], files_read(table, labels, finding), overwrite)
    compared = {name: texture_features(name, seed) for name in features} or quality_features(seed)
    with on_cluster(scheduler):
        faces, labels = dataset.samples(labels, next(iter(compared.values())))
        ages, people = np.array([row.age for row in labels]), [row.person for row in labels]
        experiment = Experiment(ages, people, folds, seed)
        tried = list(dict.fromkeys(degradations))
        findings = list(quality_study(faces, experiment, compared, tried, progress_bar))

    print(f"{'Mean absolute error':<19}" + "".join(f"{name:>16}" for name in compared))
    for (name, level), own in groupby(findings, lambda each: (each.degradation, each.level)):
        cells = (f"{each.mae:9.2f} ±{each.deviation:5.2f}" for each in own)
        print(f"{name:<14}{level:>5}" + "".join(cells))
    if output:
        write_table(output, Finding._fields, findings)
    if plot:
        from faceage_core.plotting.figures import save_figure
        from faceage_core.plotting.study import plot_study

        save_figure(plot_study(findings), plot)
