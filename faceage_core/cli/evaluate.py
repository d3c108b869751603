"""`faceage evaluate`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_plot, faces_of, labels_with_ages, note, track


@click.command()
@click.argument("table", type=options.FILE)
@options.model
@options.detector
@options.min_size
@options.aligned
@options.as_json
@options.plot
@click.option(
    "--parts",
    type=options.NEW_FILE,
    help="Plot a joint model's hidden states, or a regions model's error by region.",
)
def evaluate(
    table: Path,
    model: str,
    detector: Path | None,
    min_size: int,
    aligned: bool,
    as_json: bool,
    plot: Path | None,
    parts: Path | None,
) -> None:
    """Measure a model's errors on a table of labelled faces.

    TABLE has the columns path and age, and optionally gender and the eyes' coordinates.
    """
    from faceage_core.age import NetModel
    from faceage_core.analyzer import age_model, analyze_each, face_place, framing_of, trait_of
    from faceage_core.evaluation.report import report
    from faceage_core.faces.labelled import labelled_places
    from faceage_core.io.labels import GenderError, has_column

    place, loaded = face_place(aligned, None, detector, min_size), age_model(model)
    trait = trait_of(loaded)
    try:
        gender = isinstance(loaded, NetModel) or trait == "gender"
        scored_trait = trait if trait and not gender and has_column(table, trait) else None
        labels = labels_with_ages(table, aligned, gender, scored_trait, needs_trait=False)
    except GenderError as error:
        note(f"{error}. Only ages are scored.")
        labels = labels_with_ages(table, aligned)
    for picture in filter(None, (plot, parts)):
        check_plot(picture, [table, Path(model), *(label.path for label in labels)])
    if parts:
        from faceage_core.evaluation.model_plots import plot_of_parts

        draw = plot_of_parts(loaded)
        crops, shown = faces_of(table, labels, framing_of(loaded), place)
        draw(crops, [label.age for label in shown]).savefig(parts, dpi=120)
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
    if "trait_accuracy" in measures:
        print("{trait}: {trait_accuracy:.1%} right".format_map(measures))
    print("\n  Age   Faces     MAE    Bias")
    for band in measures["bands"]:
        print("{band:>5} {n:7,} {mae:7.2f} {bias:+7.2f}".format_map(band))
