"""`faceage gaze evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from faceage_core.cli import options
from faceage_core.cli.gaze import common

if TYPE_CHECKING:
    from faceage_core.io.gaze_tables import GazeColumns


@click.command()
@common.tables
@click.option("--stimuli", type=click.IntRange(1), default=1, help="Stimuli in each fit.")
@click.option(
    "--min-points", type=click.IntRange(1), default=10, help="Leave out fits with fewer points."
)
@click.option(
    "--pixels-per-degree", type=click.FloatRange(0, min_open=True), help="Give errors in degrees."
)
@click.option(
    "--screen",
    type=float,
    nargs=4,
    metavar="WIDTH HEIGHT CM CM",
    help="Or give them by the screen's pixels, its width and its distance.",
)
@common.method
@common.affine
@common.columns
@options.seed
@options.as_json
def evaluate(
    tables: tuple[Path, ...],
    stimuli: int,
    min_points: int,
    pixels_per_degree: float | None,
    screen: tuple[float, float, float, float] | None,
    method: str,
    affine: bool,
    columns: GazeColumns,
    seed: int,
    as_json: bool,
) -> None:
    """Distort calibrated gaze, and measure how well it comes back."""
    from faceage_core.evaluation.distortion import distortion_errors, pixel_distance
    from faceage_core.gaze import Screen, make_fitter
    from faceage_core.io.gaze_tables import read_gaze

    if screen and pixels_per_degree:
        raise ValueError("give only one of --screen and --pixels-per-degree")
    distance = Screen(*screen).degrees if screen else pixel_distance(pixels_per_degree or 1)
    calibrator = make_fitter(method, affine)
    gaze = read_gaze(*tables, columns=columns)
    errors = distortion_errors(gaze, calibrator, distance, stimuli, min_points, seed)
    unit = "degrees" if screen or pixels_per_degree else "pixels"
    if as_json:
        print(json.dumps(asdict(errors) | {"unit": unit}))
        return
    print(f"Fits: {errors.n:,} ({errors.failed:,} failed)")
    print(f"Mean error: {errors.error:.2f} {unit} (median {errors.median:.2f})")
    print(f"Before calibration: {errors.before:.2f} {unit}")
    if errors.uncertainty:
        print(f"Reported uncertainty: {errors.uncertainty:.2f} {unit}")
