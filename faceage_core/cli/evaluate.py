"""`faceage evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceage_core.cli.common import (
    Aligned,
    LabelTable,
    Model,
    check_output,
    labels_with_ages,
    note,
    track,
)

if TYPE_CHECKING:
    from faceage_core.evaluation import AgeErrors


def evaluate(
    table: LabelTable,
    model: Model = None,
    aligned: Aligned = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Save plots as .png, .svg or .pdf.", dir_okay=False)
    ] = None,
) -> None:
    """Measure a model's errors on a table of labelled faces."""
    from faceage_core.analyzer import Face, age_model, analyze_each
    from faceage_core.evaluation import age_errors

    labels = labels_with_ages(table, aligned)
    if plot:
        check_output(plot, [table, model, *(label.path for label in labels)])
        if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError(f"the plot must end in .png, .svg or .pdf, not {plot.name}")
    results = analyze_each(((label.path, label.eyes) for label in labels), age_model(model))
    ages, estimates = [], []
    for result, label in zip(track(results, "Analysing", len(labels)), labels, strict=True):
        if isinstance(result, Face):
            ages.append(label.age)
            estimates.append(result.age)
        else:
            note(f"{table}: line {label.line}: {label.path}: {result}")
    if not ages:
        raise ValueError(f"no row of {table} gives a face")

    errors, missed = age_errors(ages, estimates), len(labels) - len(ages)
    if as_json:
        print(json.dumps({"n": errors.n, "missed": missed} | asdict(errors)))
    else:
        _print_errors(errors, missed)
    if plot:
        from faceage_core.evaluation.plots import plot_age_errors

        plot_age_errors(ages, estimates).savefig(plot, dpi=120)


def _print_errors(errors: "AgeErrors", missed: int) -> None:
    print(f"Faces: {errors.n:,} ({missed:,} missed)")
    print(f"Mean absolute error: {errors.mae:.2f} years")
    scores = (f"{errors.cumulative_score[years]:.1%} within {years}" for years in (2, 5, 10))
    print(f"Cumulative score: {', '.join(scores)} years")
    print("\n  Age   Faces     MAE    Bias")
    for band in errors.bands:
        print(f"{band.band:>5} {band.n:7,} {band.mae:7.2f} {band.bias:+7.2f}")
