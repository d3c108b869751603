"""`faceage gaze describe`."""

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
@common.output
@common.images
@common.columns
@options.overwrite
def describe(
    tables: tuple[Path, ...],
    output: Path,
    images: Path | None,
    columns: GazeColumns,
    overwrite: bool,
) -> None:
    """Measure each stimulus's heterogeneity and complexity."""
    from faceage_core.gaze import describe_stimuli
    from faceage_core.io.gaze_tables import read_gaze
    from faceage_core.io.tables import write_table

    common.check_table_output(output, tables, overwrite)
    stimuli = describe_stimuli(read_gaze(*tables, columns=columns), images, progress_bar)
    write_table(output, stimuli.columns, stimuli.itertuples(index=False))
    print(f"Wrote {len(stimuli):,} stimuli to {output}")
