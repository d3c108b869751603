"""`faceage compare`."""

import json
from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.methods import MethodChoice, MethodsCommand, given_options


@click.command(cls=MethodsCommand)
@options.labels
@click.option(
    "--method",
    "methods",
    type=MethodChoice(),
    multiple=True,
    required=True,
    metavar="METHOD",
    help="One to compare, from those below; repeat it for each.",
)
@click.option("--folds", type=click.IntRange(2), default=5, help="Of the cross-validation.")
@click.option("--output", "-o", type=options.NEW_FILE, help="Write the table to this CSV file.")
@options.as_json
@options.plot
@options.finding
@options.frame_size
@options.seed
@options.overwrite
@options.scheduler
def compare(
    table: Path,
    methods: tuple[str, ...],
    folds: int,
    output: Path | None,
    as_json: bool,
    plot: Path | None,
    seed: int,
    overwrite: bool,
    scheduler: str | None,
    **values: Any,
) -> None:
    """Cross-validate methods on the same folds, which share no subject.

    LABELS is as for `train`. Each method takes those of the options that apply to it.
    """
    from faceage_core.cli.datasets import files_read, open_dataset
    from faceage_core.cluster import on_cluster
    from faceage_core.evaluation.comparison import compare_models, labels_to_compare
    from faceage_core.io.outputs import PLOT_SUFFIXES, check_outputs, check_suffix
    from faceage_core.io.tables import write_table
    from faceage_core.training.methods import build_models

    models = build_models(list(dict.fromkeys(methods)), seed, given_options(values))
    dataset = open_dataset(table, **values)
    labels = labels_to_compare(models, dataset)
    check_suffix(output, (".csv",))
    check_suffix(plot, PLOT_SUFFIXES)
    check_outputs([output, plot], files_read(table, labels, values), overwrite)
    with on_cluster(scheduler):
        results = compare_models(models, dataset, labels, folds, seed)

    if as_json:
        print(json.dumps({"methods": results}))
    else:
        _print_results(results, folds)
    if output:
        names = [name for name in results[0] if name != "folds"]
        rows = ([*(result[name] for name in names), *result["folds"]] for result in results)
        write_table(output, [*names, *(f"fold_{fold + 1}" for fold in range(folds))], rows)
    if plot:
        from faceage_core.plotting.errors import plot_comparison
        from faceage_core.plotting.figures import save_figure

        save_figure(plot_comparison(results), plot)


def _print_results(results: list[dict[str, Any]], folds: int) -> None:
    print(f"{results[0]['n']:,} samples in {folds} folds, with 95% intervals\n")
    print(f"{'Method':<12}{results[0]['measure']:>22}{'Beside the best':>26}{'Fit, s':>9}")
    for result in results:
        mean = "{mean:.2f} ({low:.2f} to {high:.2f})".format_map(result)
        behind = "{difference:+.2f} ({difference_low:+.2f} to {difference_high:+.2f})"
        behind = behind.format_map(result) if result["difference"] else "best"
        print(f"{result['method']:<12}{mean:>22}{behind:>26}{result['seconds']:9.1f}")
