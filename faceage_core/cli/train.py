"""`faceage train`."""

from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import progress_bar
from faceage_core.cli.methods import MethodChoice, MethodsCommand, given_options


@click.command(cls=MethodsCommand)
@options.labels
@click.option(
    "--output", "-o", type=options.NEW_FILE, required=True, help="The model file to write."
)
@click.option("--method", type=MethodChoice(), default="ief", metavar="METHOD", help="See below.")
@options.finding
@options.frame_size
@options.seed
@options.overwrite
@options.scheduler
def train(
    table: Path,
    output: Path,
    method: str,
    seed: int,
    overwrite: bool,
    scheduler: str | None,
    **values: Any,
) -> None:
    """Train a model on labelled faces.

    LABELS is a table with the columns path and age, and optionally gender, subject and the eyes'
    coordinates; or a folder of images that are named as in UTKFace or FG-NET.
    """
    from faceage_core.analysis.models import describe_model
    from faceage_core.cli.datasets import files_read, open_dataset
    from faceage_core.cluster import on_cluster
    from faceage_core.io.outputs import check_outputs
    from faceage_core.storage.files import save_model
    from faceage_core.training.fitting import fit_model
    from faceage_core.training.methods import build_models

    model = describe_model(build_models([method], seed, given_options(values))[method])
    dataset = open_dataset(table, **values)
    labels = dataset.labels(model.first.job, model.label_name)
    check_outputs([output], files_read(table, labels, values), overwrite)
    with on_cluster(scheduler):
        samples = dataset.samples(labels, model.first)
        fit_model(model, samples, progress_bar)
    save_model(model.estimator, output, trained_on=[label.path for label in samples.labels])
    count = f"{len(samples.labels):,} {'clips' if model.first.job == 'dynamics' else 'faces'}"
    print(f"Trained {method} on {count}: {output} ({output.stat().st_size / 1e6:.1f} MB)")
