"""`faceage gaze plot`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from faceage_core.cli import options
from faceage_core.cli.common import progress_bar
from faceage_core.cli.gaze import common

if TYPE_CHECKING:
    from faceage_core.io.gaze_tables import GazeColumns


@click.command()
@common.tables
@click.option(
    "--output", "-o", type=options.NEW_FOLDER, required=True, help="The folder for the pictures."
)
@common.images
@click.option("--stimulus", multiple=True, help="Draw only this; may be repeated.")
@click.option("--subject", multiple=True, help="Likewise.")
@common.columns
@options.overwrite
def plot(
    tables: tuple[Path, ...],
    output: Path,
    images: Path | None,
    stimulus: tuple[str, ...],
    subject: tuple[str, ...],
    columns: GazeColumns,
    overwrite: bool,
) -> None:
    """Draw scan paths and heat maps, before and after calibration."""
    from faceage_core.io.gaze_tables import read_gaze
    from faceage_core.plotting.gaze import save_gaze_plots

    paths = save_gaze_plots(
        read_gaze(*tables, columns=columns),
        output,
        images,
        stimuli=stimulus,
        subjects=subject,
        signal_columns=columns.xy,
        overwrite=overwrite,
        progress=progress_bar,
    )
    print(f"Wrote {len(paths):,} pictures to {output}")
