"""`faceage evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options

_LINES = {
    "n": "Faces: {n:,} ({missed:,} missed)",
    "mae": "Mean absolute error: {mae:.2f} years",
    "bias": "Bias: {bias:+.2f} years; positive means too old",
    "cumulative_score": "Cumulative score: {cumulative_score[2]:.1%} within 2,"
    " {cumulative_score[5]:.1%} within 5, {cumulative_score[10]:.1%} within 10 years",
    "coverage": "90% intervals: {coverage:.1%} hold the age; {width:.1f} years wide",
    "yaw_mae": "Yaw: {yaw_mae:.1f} degrees off on average; {pose_accuracy:.1%} in the right pose",
    "trait_accuracy": "{trait}: {trait_accuracy:.1%} right",
    "people": "From all of each person's faces: {person_accuracy:.1%} of {people:,} right",
}
_WITHIN_OTHER_LINES = {"width", "pose_accuracy", "gender_accuracy"}


@click.command()
@options.labels
@options.model
@click.option("--output", "-o", type=options.NEW_FILE, help="Write each image's prediction as CSV.")
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Give the errors for each value of this column."
)
@options.as_json
@options.plot
@click.option("--worst", type=options.NEW_FILE, help="Save a sheet of the largest errors in age.")
@click.option(
    "--parts",
    type=options.NEW_FILE,
    help="Plot a joint model's hidden states, or a regions model's error by region.",
)
@options.finding
@options.frame_size
@options.overwrite
def evaluate(
    table: Path,
    model: str,
    output: Path | None,
    by: tuple[str, ...],
    as_json: bool,
    plot: Path | None,
    worst: Path | None,
    parts: Path | None,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Measure a model's errors on labelled faces or clips.

    LABELS is a table with the column path and those that the model was trained on, or a folder of
    images that are named as in UTKFace or FG-NET.
    """
    from faceage_core.analysis.models import open_model
    from faceage_core.cli.datasets import files_read, open_dataset
    from faceage_core.evaluation import report
    from faceage_core.io.outputs import PLOT_SUFFIXES, check_outputs, check_suffix
    from faceage_core.io.tables import write_table

    loaded, dataset = open_model(model), open_dataset(table, **reading)
    labels, job = report.labels_to_score(loaded, dataset), loaded.first.job
    if (plot and job in ("pose", "trait")) or (worst and job != "age"):
        raise ValueError(f"{'--worst' if worst else '--plot'} does not apply to a {job} model")
    for column in by:
        report.check_column(labels, column)
    check_suffix(output, (".csv",))
    for picture in (plot, worst, parts):
        check_suffix(picture, PLOT_SUFFIXES)
    inputs = [loaded.path, *files_read(table, labels, reading)]
    check_outputs([output, plot, worst, parts], inputs, overwrite)
    if parts:
        from faceage_core.plotting.models import plot_of_parts

        plot_parts = plot_of_parts(loaded.estimator)

    evaluation = report.evaluate_model(loaded, dataset, labels)
    measures = evaluation.measures()
    if by:
        measures["by"] = {column: evaluation.by(column) for column in by}
    if as_json:
        print(json.dumps(measures))
    else:
        _print_report(measures)
    if output:
        predictions = evaluation.predictions()
        write_table(output, predictions.columns, predictions.itertuples(index=False))
    if plot or worst or parts:
        from faceage_core.plotting.ages import plot_age_errors
        from faceage_core.plotting.errors import plot_worst_errors
        from faceage_core.plotting.figures import save_figure

    if plot:
        save_figure(plot_age_errors(*evaluation.ages()), plot)
    if worst:
        save_figure(plot_worst_errors(evaluation.scored), worst)
    if parts:
        faces, shown = dataset.samples([each.label for each in evaluation.scored], loaded.first)
        save_figure(plot_parts(faces, [label.age for label in shown]), parts)


def _print_report(measures: dict[str, Any]) -> None:
    for key, line in _LINES.items():
        if key in measures:
            print(line.format_map(measures))
    for name in _measure_names(measures):
        if name not in _LINES and name not in _WITHIN_OTHER_LINES:
            print(f"{name}: {_with_interval(measures, name)}")
    for gender in measures.get("genders", ()):
        print("{n:,} {gender}: {accuracy:.1%} called so; MAE {mae:.2f}".format_map(gender))
    if "bands" in measures:
        print("\n  Age   Faces     MAE    Bias")
        for band in measures["bands"]:
            print("{band:>5} {n:7,} {mae:7.2f} {bias:+7.2f}".format_map(band))
    for column, groups in measures.get("by", {}).items():
        _print_groups(
            column, groups, [name for name in _measure_names(measures) if name != "width"]
        )


def _print_groups(column: str, groups: list[dict[str, Any]], names: list[str]) -> None:
    lines = [[column, "Faces", *(f"{name} (95%)" for name in names)]]
    for group in groups:
        cells = [_with_interval(group, name) for name in names]
        lines.append([group["value"] or "(blank)", f"{group['n']:,}", *cells])
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    print()
    for line in lines:
        print("  ".join(map(str.rjust, line, widths, strict=True)))


def _measure_names(measures: dict[str, Any]) -> list[str]:
    return [name for name in measures if f"{name}_low" in measures]


def _with_interval(measures: dict[str, Any], name: str) -> str:
    from faceage_core.evaluation.intervals import is_share

    style = "{:.1%}" if is_share(name) else "{:.2f}"
    mean, low, high = (measures.get(key) for key in (name, f"{name}_low", f"{name}_high"))
    if low is None:
        return "" if mean is None else style.format(mean)
    return f"{style} ({style} to {style})".format(mean, low, high)
