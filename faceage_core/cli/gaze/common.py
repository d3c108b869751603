"""Options and steps that the gaze commands share."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from faceage_core.cli import options
from faceage_core.cli.common import check_output, note

if TYPE_CHECKING:
    from faceage_core.gaze.calibrators import Calibrator
    from faceage_core.io.gaze_tables import Gaze

_SUBJECTS_SHOWN = 8


tables = click.argument("tables", nargs=-1, required=True, type=options.FILE)
output = click.option(
    "--output", "-o", type=options.NEW_FILE, required=True, help="The CSV file to write."
)
templates = click.option(
    "--templates",
    type=options.FILE,
    multiple=True,
    help="Calibrated gaze of other people; may be repeated.",
)
images = click.option(
    "--images", type=options.FOLDER, help="A folder of pictures named like the stimuli."
)
saliency = click.option(
    "--saliency", type=options.FOLDER, help="A folder of your own saliency maps, named so too."
)
method = click.option(
    "--method",
    type=click.Choice(["likelihood", "closest", "mixture"]),
    default="likelihood",
    help="Ours, or one of the thesis's two.",
)
affine = click.option("--affine", is_flag=True, help="Also allow rotation, shear and swapped axes.")
stimulus_column = click.option(
    "--stimulus-column", help="The column that names the stimulus, if it is not a usual one."
)


def calibrator(method: str, affine: bool) -> "Calibrator":
    from faceage_core.gaze.calibrators import CALIBRATORS

    if affine and method != "likelihood":
        raise ValueError(f"--affine applies to likelihood, not to {method}")
    return CALIBRATORS[method](affine=True) if affine else CALIBRATORS[method]()


def check_table_output(output: Path, inputs: list[Path | None]) -> None:
    check_output(output, inputs)
    if output.suffix.lower() != ".csv":
        raise ValueError(f"the output must end in .csv, not {output.name}")


def calibration(
    output: Path,
    templates: tuple[Path, ...],
    images: Path | None,
    saliency: Path | None,
    fitter: "Calibrator",
    stimulus_column: str | None = None,
) -> Callable[["Gaze"], None]:
    """Check the options, and return a function that calibrates viewers and writes their rows."""
    from faceage_core.gaze import calibrate, calibrate_from_saliency
    from faceage_core.gaze.stimuli import folder_saliency
    from faceage_core.gaze.viewers import calibrated_columns
    from faceage_core.io.gaze_tables import read_gaze, write_gaze

    if bool(templates) == bool(images or saliency):
        raise ValueError(
            "give either --templates, or --images or --saliency to start from saliency"
        )
    others = templates and read_gaze(*templates, stimulus_column=stimulus_column, or_usual=True)

    def run(viewers: "Gaze") -> None:
        if others:
            if viewers.stimuli is None or others.stimuli is None:
                note("No column names the stimuli, so all count as one; see --stimulus-column")
            mappings = calibrate(viewers, others, fitter)
        else:
            maps = folder_saliency(named_stimuli(viewers), images, saliency)
            mappings = calibrate_from_saliency(viewers, maps, fitter)
        write_gaze(output, viewers, calibrated_columns(viewers, mappings))
        by_status = defaultdict(list)
        for subject, mapping in mappings.items():
            by_status[mapping.status].append(subject)
        print(f"Wrote {len(viewers.points):,} rows of {len(mappings):,} subjects to {output}")
        for status, subjects in by_status.items():
            names = ", ".join(subjects[:_SUBJECTS_SHOWN]) + ", ..." * (
                len(subjects) > _SUBJECTS_SHOWN
            )
            if status != "ok":
                note(f"{status}: {len(subjects):,} ({names})")
        if failed := sum(mapping.failed for mapping in mappings.values()):
            note(f"{failed:,} subjects have no mapping, so their x and y are blank")
            raise SystemExit(1)

    return run


def named_stimuli(gaze: "Gaze") -> list[str]:
    if not (names := [name for name in dict.fromkeys(gaze.stimuli or ()) if name]):
        raise ValueError("no column names the stimuli; give --stimulus-column")
    return names
