"""`faceage gaze calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from faceage_core.cli import options
from faceage_core.cli.gaze import common

if TYPE_CHECKING:
    from faceage_core.io.gaze_tables import GazeColumns


@click.command()
@common.tables
@common.output
@common.templates
@common.images
@common.saliency
@common.method
@common.affine
@common.columns
@options.overwrite
def calibrate(
    tables: tuple[Path, ...],
    output: Path,
    templates: tuple[Path, ...],
    images: Path | None,
    saliency: Path | None,
    method: str,
    affine: bool,
    columns: GazeColumns,
    overwrite: bool,
) -> None:
    """Map each subject's signal, in any units, to the stimuli.

    TABLES have the columns stimulus, subject, x and y, or are eye trackers' exports.
    """
    from faceage_core.gaze import Reference, make_fitter
    from faceage_core.io.gaze_tables import read_gaze

    common.check_table_output(output, [*tables, *templates], overwrite)
    calibrator = make_fitter(method, affine)
    reference = Reference(templates, images, saliency, columns)
    viewers = read_gaze(*tables, columns=columns)
    common.save_calibration(reference.calibrate(viewers, calibrator), output)
