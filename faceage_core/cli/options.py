"""The kinds of path, and the options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from faceage_core.models import MIN_SCORE, MIN_SIZE

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)

labels = click.argument("table", type=click.Path(exists=True, path_type=Path), metavar="LABELS")
model = click.option("--model", default="net", help="net, texture, or a file from `faceage train`.")
frame_size = click.option(
    "--frame-size",
    type=click.IntRange(1),
    nargs=2,
    metavar="W H",
    help="The video's size, for landmark tables that run from 0 to 1.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the heavy work on this Dask cluster."
)
plot = click.option("--plot", type=NEW_FILE, help="Save plots as .png, .svg or .pdf.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
seed = click.option("--seed", type=click.IntRange(0), default=0, help="Seeds every random choice.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace output files that exist.")


def finding[Command: Callable[..., Any]](command: Command) -> Command:
    """Add the options that say where the faces are."""
    for option in (
        click.option(
            "--aligned", is_flag=True, help="Each image is one face, already aligned and cropped."
        ),
        click.option(
            "--min-score",
            default=MIN_SCORE,
            help="The least score of a face; a lower one finds more, and more false ones.",
        ),
        click.option(
            "--min-size",
            default=MIN_SIZE,
            help="The height in pixels of the smallest faces to look for; larger is faster.",
        ),
        click.option(
            "--detector", type=FILE, help="An ONNX detector with YuNet's layout, in place of ours."
        ),
    ):
        command = option(command)
    return command
