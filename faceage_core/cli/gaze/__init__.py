"""`faceage gaze`."""

import click

from faceage_core.cli.gaze import calibrate, describe, evaluate, plot, track

gaze = click.Group(
    "gaze",
    [calibrate.calibrate, track.track, evaluate.evaluate, plot.plot, describe.describe],
    help="Calibrate gaze by where other people looked.",
)
