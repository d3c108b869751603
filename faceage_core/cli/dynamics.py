"""`faceage dynamics`."""

from contextlib import ExitStack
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
    "--plot", type=options.NEW_FILE, help="Of one clip's first smile; named like -o by default."
)
@click.option("--signals", type=options.NEW_FILE, help="Write each frame's signals to this .csv.")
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
    signals: Path | None,
    kind: str,
    model: Path | None,
    frame_size: tuple[int, int] | None,
    overwrite: bool,
) -> None:
    """Find each person's smiles in recordings, and measure how the face moves in them.

    A clip is a video of any length, or a table of one smile's landmarks from OpenFace or MediaPipe.
    """
    from faceage_core.analysis.models import open_model
    from faceage_core.dynamics import table
    from faceage_core.io.outputs import PLOT_SUFFIXES, check_outputs, check_suffix
    from faceage_core.io.tables import table_writer

    if len(clips) > 1 and (plot or not output):
        raise ValueError("several clips need -o, and have no plot")
    output = output or Path(f"{clips[0].stem}_dynamics.csv")
    plot = plot or (output.with_suffix(".png") if len(clips) == 1 else None)
    check_suffix(output, (".csv",))
    check_suffix(signals, (".csv",))
    check_suffix(plot, PLOT_SUFFIXES)
    check_outputs([output, plot, signals], [*clips, model], overwrite)
    loaded = open_model(model, "dynamics") if model else None
    names, shown = table.smile_columns(kind), None
    statuses: list[str] = []

    def report(clip: Path, row: dict[str, Any]) -> None:
        write([str(clip), *(row.get(name, "") for name in names[1:])])
        print(f"{click.format_filename(clip)}: {_in_words(row)}", flush=True)
        statuses.append(row["status"])

    with ExitStack() as stack:
        write = stack.enter_context(table_writer(output, names))
        write_signals = signals and stack.enter_context(table_writer(signals, table.SIGNAL_COLUMNS))
        scans = table.scan_each(clips, frame_size, bool(loaded and loaded.first.needs_volume))
        for clip, stretches in zip(clips, scans, strict=True):
            earlier_rows = len(statuses)
            for stretch in stretches:
                if isinstance(stretch, ValueError):
                    report(clip, {"status": f"error: {stretch}"})
                    continue
                if stretch.expression.phases:
                    report(clip, table.smile_row(stretch, kind, loaded and loaded.estimator))
                if shown is None or (stretch.expression.phases and not shown.phases):
                    shown = stretch.expression
                if write_signals:
                    for row in table.signal_rows(clip, stretch):
                        write_signals(row)
            if len(statuses) == earlier_rows:
                report(clip, {"status": "no expression"})

    if plot and shown:
        from faceage_core.plotting.dynamics import plot_expression
        from faceage_core.plotting.figures import save_figure

        save_figure(plot_expression(shown), plot)
    note(f"Saved {output}" + (f" and {plot}" if plot and shown else ""))
    if any(status.startswith("error") for status in statuses):
        raise SystemExit(1)


def _in_words(row: dict[str, Any]) -> str:
    parts = [
        f"{phase} {row[f'{phase}_start']:.2f}-{row[f'{phase}_end']:.2f} s"
        for phase in ("onset", "apex", "offset")
        if f"{phase}_start" in row
    ]
    if row.get("track"):
        parts.insert(0, f"track {row['track']}")
    if "age" in row:
        parts.append(f"age {row['age']}")
    return ", ".join(parts) or row["status"]
