"""`faceage evaluate`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_plot, note, progress_bar

if TYPE_CHECKING:
    from faceage_core.faces.crops import Place
    from faceage_core.io.labels import Label

_LINES = {
    "n": "Faces: {n:,} ({missed:,} missed)",
    "mae": "Mean absolute error: {mae:.2f} years",
    "cumulative_score": "Cumulative score: {cumulative_score[2]:.1%} within 2,"
    " {cumulative_score[5]:.1%} within 5, {cumulative_score[10]:.1%} within 10 years",
    "coverage": "90% intervals: {coverage:.1%} hold the age; {width:.1f} years wide",
    "yaw_mae": "Yaw: {yaw_mae:.1f} degrees off on average; {pose_accuracy:.1%} in the right pose",
    "trait_accuracy": "{trait}: {trait_accuracy:.1%} right",
    "people": "From all of each person's faces: {person_accuracy:.1%} of {people:,} right",
}


@click.command()
@click.argument("table", type=options.FILE)
@options.model
@options.detector
@options.min_size
@options.aligned
@options.frame_size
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
    frame_size: tuple[int, int] | None,
    as_json: bool,
    plot: Path | None,
    parts: Path | None,
) -> None:
    """Measure a model's errors on a table of labelled faces or clips.

    TABLE has the column path, and those that the model was trained on.
    """
    from faceage_core.analyzer import any_model, face_place, framing_of, model_job
    from faceage_core.cli.samples import expressions_of, faces_of
    from faceage_core.evaluation import report
    from faceage_core.faces.crops import VIEW_FRAMING

    place, loaded = face_place(aligned, None, detector, min_size), any_model(model)
    job = model_job(loaded)
    labels = _labels(table, aligned, loaded, job)
    for picture in filter(None, (plot, parts)):
        check_plot(picture, [table, Path(model), *(label.path for label in labels)])
    if parts:
        from faceage_core.plotting.models import plot_of_parts

        draw = plot_of_parts(loaded)
        crops, shown = faces_of(table, labels, framing_of(loaded), place)
        draw(crops, [label.age for label in shown]).savefig(parts, dpi=120)

    if job in ("pose", "trait"):
        if plot:
            raise ValueError(f"--plot shows ages, which a {job} model does not give")
        views, scored = faces_of(table, labels, VIEW_FRAMING, place)
        measures = (report.pose_report if job == "pose" else report.trait_report)(
            loaded[-1], views, scored
        )
    elif job == "dynamics":
        expressions, scored = expressions_of(table, labels, frame_size, loaded[0].needs_volume)
        estimates = loaded.predict(expressions)
        measures = report.age_report(scored, estimates)
    else:
        faces, scored = _analysed(table, labels, loaded, place)
        measures, estimates = report.face_report(scored, faces), [face.age for face in faces]
    measures = {"n": len(scored), "missed": len(labels) - len(scored)} | measures
    if as_json:
        print(json.dumps(measures))
    else:
        _print_report(measures)
    if plot:
        from faceage_core.evaluation.plots import plot_age_errors

        plot_age_errors([label.age for label in scored], estimates).savefig(plot, dpi=120)


def _labels(table: Path, aligned: bool, model: Any, job: str) -> "list[Label]":
    from faceage_core.age import NetModel
    from faceage_core.analyzer import trait_of
    from faceage_core.cli.samples import usable_labels
    from faceage_core.io.labels import GenderError, has_column

    trait = trait_of(model)
    if job == "pose":
        return usable_labels(table, aligned, ["yaw"], yaw=True)
    if job == "trait":
        return usable_labels(table, aligned, ["trait"], trait=trait)
    try:
        gender = isinstance(model, NetModel) or trait == "gender"
        scored = trait if trait and not gender and has_column(table, trait) else None
        return usable_labels(table, aligned, gender=gender, trait=scored)
    except GenderError as error:
        note(f"{error}. Only ages are scored.")
        return usable_labels(table, aligned)


def _analysed(
    table: Path, labels: "list[Label]", model: Any, place: "Place"
) -> "tuple[list[Any], list[Label]]":
    from faceage_core.analyzer import age_model, analyze_each
    from faceage_core.faces.labelled import labelled_places

    results = analyze_each(labelled_places(labels, place), age_model(model), most_faces=1)
    faces, scored = [], []
    for result, label in zip(progress_bar(results, "Analysing", len(labels)), labels, strict=True):
        if isinstance(result, list) and result:
            scored.append(label)
            faces.append(replace(result[0], landmarks=None))
        else:
            note(f"{table}: line {label.line}: {label.path}: {result or 'no face found'}")
    if not faces:
        raise ValueError(f"no row of {table} gives a face")
    return faces, scored


def _print_report(measures: dict[str, Any]) -> None:
    for key, line in _LINES.items():
        if key in measures:
            print(line.format_map(measures))
    for gender in measures.get("genders", ()):
        print("{n:,} {gender}: {accuracy:.1%} called so; MAE {mae:.2f}".format_map(gender))
    if "bands" in measures:
        print("\n  Age   Faces     MAE    Bias")
        for band in measures["bands"]:
            print("{band:>5} {n:7,} {mae:7.2f} {bias:+7.2f}".format_map(band))
