"""`faceage gaze calibrate`."""

from pathlib import Path

import click

from faceage_core.cli.gaze import common


@click.command()
@common.tables
@common.output
@common.templates
@common.images
@common.saliency
@common.method
@common.affine
@common.stimulus_column
def calibrate(
    tables: tuple[Path, ...],
    output: Path,
    templates: tuple[Path, ...],
    images: Path | None,
    saliency: Path | None,
    method: str,
    affine: bool,
    stimulus_column: str | None,
) -> None:
    """Map each subject's signal, in any units, to the stimuli.

    TABLES have the columns stimulus, subject, x and y, or are eye trackers' exports.
    """
    from faceage_core.io.gaze_tables import read_gaze

    common.check_table_output(output, [*tables, *templates])
    fitter = common.calibrator(method, affine)
    run = common.calibration(output, templates, images, saliency, fitter, stimulus_column)
    run(read_gaze(*tables, stimulus_column=stimulus_column))
