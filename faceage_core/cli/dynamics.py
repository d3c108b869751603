"""`faceage dynamics`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, check_plot, note

if TYPE_CHECKING:
    from faceage_core.dynamics import Expression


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
def dynamics(
    clips: tuple[Path, ...],
    output: Path | None,
    plot: Path | None,
    kind: str,
    model: Path | None,
    frame_size: tuple[int, int] | None,
) -> None:
    """Measure how the face moves in clips of one smile each.

    A clip is a video, or a table of landmarks from OpenFace or MediaPipe.
    """
    from faceage_core.age import load_model
    from faceage_core.analyzer import model_job
    from faceage_core.dynamics import Phases, feature_names
    from faceage_core.dynamics.sources import read_expressions
    from faceage_core.io.tables import write_table

    if len(clips) > 1 and (plot or not output):
        raise ValueError("several clips need -o, and have no plot")
    output = output or Path(f"{clips[0].stem}_dynamics.csv")
    check_output(output, [*clips, model])
    if output.suffix.lower() != ".csv":
        raise ValueError(f"the output must end in .csv, not {output.name}")
    if len(clips) == 1:
        check_plot(plot := plot or output.with_suffix(".png"), [*clips, model])
    loaded: Any = model and load_model(model)
    if loaded and model_job(loaded) != "dynamics":
        raise ValueError("the model must come from `faceage train --method dynamics`")
    spans = [f"{phase}_{end}" for phase in Phases._fields for end in ("start", "end")]
    names, failures = ["path", "status", "age", *spans, *feature_names(kind)], []

    def row(clip: Path, result: "Expression | ValueError") -> list[Any]:
        try:
            if isinstance(result, ValueError):
                raise result
            if plot:
                from faceage_core.plotting.dynamics import plot_expression

                plot_expression(result).savefig(plot, dpi=110)
            cells = _cells(result, kind, loaded)
        except ValueError as error:
            failures.append(clip)
            cells = {"status": f"error: {error}"}
        print(f"{click.format_filename(clip)}: {_in_words(cells)}", flush=True)
        return [str(clip), *(cells.get(name, "") for name in names[1:])]

    results = read_expressions(clips, frame_size, bool(loaded and loaded[0].needs_volume))
    write_table(output, names, map(row, clips, results))
    note(f"Saved {output}" + (f" and {plot}" if plot and plot.exists() else ""))
    if failures:
        raise SystemExit(1)


def _cells(expression: "Expression", kind: str, model: Any) -> dict[str, Any]:
    if expression.phases is None:
        return {"status": "no expression"}
    cells: dict[str, Any] = {"status": "ok", **expression.features(kind)}
    for phase, frames in expression.phases._asdict().items():
        if frames:
            cells[f"{phase}_start"], cells[f"{phase}_end"] = expression.times[
                [frames[0], frames[-1]]
            ]
    return cells | ({"age": round(float(model.predict([expression])[0]), 1)} if model else {})


def _in_words(cells: dict[str, Any]) -> str:
    spans = [
        f"{phase} {cells[f'{phase}_start']:.2f}-{cells[f'{phase}_end']:.2f} s"
        for phase in ("onset", "apex", "offset")
        if f"{phase}_start" in cells
    ]
    return ", ".join(spans + [f"age {cells.get('age')}"] * ("age" in cells)) or cells["status"]
