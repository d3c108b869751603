"""`faceage evaluate`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, labels_with_ages, note, track


@click.command()
@click.argument("table", type=options.FILE)
@options.model
@options.detector
@options.min_size
@options.aligned
@options.as_json
@click.option("--plot", type=options.NEW_FILE, help="Save plots as .png, .svg or .pdf.")
def evaluate(
    table: Path,
    model: str,
    detector: Path | None,
    min_size: int,
    aligned: bool,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Measure a model's errors on a table of labelled faces.

    TABLE has the columns path and age, and optionally gender and the eyes' coordinates.
    """
    from faceage_core.age import NetModel
    from faceage_core.analyzer import age_model, analyze_each, face_place
    from faceage_core.evaluation.report import report
    from faceage_core.faces.labelled import labelled_places
    from faceage_core.io.labels import GenderError

    place, loaded = face_place(aligned, None, detector, min_size), age_model(model)
    try:
        labels = labels_with_ages(table, aligned, gender=isinstance(loaded, NetModel))
    except GenderError as error:
        note(f"{error}. Only ages are scored.")
        labels = labels_with_ages(table, aligned)
    if plot:
        check_output(plot, [table, Path(model), *(label.path for label in labels)])
        if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError(f"the plot must end in .png, .svg or .pdf, not {plot.name}")
    results = analyze_each(labelled_places(labels, place), loaded, most_faces=1)
    scored, faces = [], []
    for result, label in zip(track(results, "Analysing", len(labels)), labels, strict=True):
        if isinstance(result, list) and result:
            scored.append(label)
            faces.append(replace(result[0], landmarks=None))
        else:
            note(f"{table}: line {label.line}: {label.path}: {result or 'no face found'}")
    if not faces:
        raise ValueError(f"no row of {table} gives a face")

    measures = report(scored, faces, missed=len(labels) - len(scored))
    if as_json:
        print(json.dumps(measures))
    else:
        _print_report(measures)
    if plot:
        from faceage_core.evaluation.plots import plot_age_errors

        ages, estimates = [label.age for label in scored], [face.age for face in faces]
        plot_age_errors(ages, estimates).savefig(plot, dpi=120)


def _print_report(measures: dict[str, Any]) -> None:
    print(
        "Faces: {n:,} ({missed:,} missed)\nMean absolute error: {mae:.2f} years".format_map(
            measures
        )
    )
    scores = (f"{measures['cumulative_score'][years]:.1%} within {years}" for years in (2, 5, 10))
    print(f"Cumulative score: {', '.join(scores)} years")
    if "coverage" in measures:
        print(
            "90% intervals: {coverage:.1%} hold the age; {width:.1f} years wide".format_map(
                measures
            )
        )
    for gender in measures.get("genders", ()):
        print("{n:,} {gender}: {accuracy:.1%} called so; MAE {mae:.2f}".format_map(gender))
    print("\n  Age   Faces     MAE    Bias")
    for band in measures["bands"]:
        print("{band:>5} {n:7,} {mae:7.2f} {bias:+7.2f}".format_map(band))
