"""`faceage dynamics`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import note


@click.command()
@click.argument("clips", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--output", "-o", type=options.NEW_FILE, help="The .csv file; NAME_dynamics.csv by default."
)
@click.option(
    "--plot", type=options.NEW_FILE, help="One clip's plot; like the output, but .png, by default."
)
@click.option(
    "--kind",
    type=click.Choice(["deformation", "displacement"]),
    default="deformation",
    help="The 735 features of surface patches, or the baseline's 315 of points.",
)
@click.option("--model", type=options.FILE, help="Add an age, from `train --method dynamics`.")
@options.frame_size
@options.overwrite
def dynamics(
    clips: tuple[Path, ...],
    output: Path | None,
    plot: Path | None,
    kind: str,
    model: Path | None,
    frame_size: tuple[int, int] | None,
    overwrite: bool,
) -> None:
    """Measure how the face moves in clips of one smile each.

    A clip is a video, or a table of landmarks from OpenFace or MediaPipe.
    """
    from faceage_core.analysis.models import open_model
    from faceage_core.dynamics.sources import read_expressions
    from faceage_core.dynamics.table import column_names, expression_row
    from faceage_core.io.outputs import PLOT_SUFFIXES, check_outputs, check_suffix
    from faceage_core.io.tables import write_table

    if len(clips) > 1 and (plot or not output):
        raise ValueError("several clips need -o, and have no plot")
    output = output or Path(f"{clips[0].stem}_dynamics.csv")
    plot = plot or (output.with_suffix(".png") if len(clips) == 1 else None)
    check_suffix(output, (".csv",))
    check_suffix(plot, PLOT_SUFFIXES)
    check_outputs([output, plot], [*clips, model], overwrite)
    loaded = open_model(model, "dynamics") if model else None
    names, failures = column_names(kind), []

    def rows() -> Iterator[list[Any]]:
        results = read_expressions(clips, frame_size, bool(loaded and loaded.first.needs_volume))
        for clip, result in zip(clips, results, strict=True):
            row = {"path": str(clip)} | expression_row(result, kind, loaded and loaded.estimator)
            print(f"{click.format_filename(clip)}: {_in_words(row)}", flush=True)
            if row["status"].startswith("error"):
                failures.append(clip)
            if plot and not isinstance(result, ValueError):
                from faceage_core.plotting.dynamics import plot_expression
                from faceage_core.plotting.figures import save_figure

                save_figure(plot_expression(result), plot)
            yield [row.get(name, "") for name in names]

    write_table(output, names, rows())
    note(f"Saved {output}" + (f" and {plot}" if plot and not failures else ""))
    if failures:
        raise SystemExit(1)


def _in_words(row: dict[str, Any]) -> str:
    parts = [
        f"{phase} {row[f'{phase}_start']:.2f}-{row[f'{phase}_end']:.2f} s"
        for phase in ("onset", "apex", "offset")
        if f"{phase}_start" in row
    ]
    if "age" in row:
        parts.append(f"age {row['age']}")
    return ", ".join(parts) or row["status"]
