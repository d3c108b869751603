"""The `faceage` command. Commands import the library when they run, so that help is instant."""

import gc
import sys
import warnings

import click

from faceage_core.cli import analyze, demo, dynamics, evaluate, gaze, study, train
from faceage_core.cli.common import note

app = click.Group(
    commands=[
        demo.demo,
        analyze.analyze,
        train.train,
        evaluate.evaluate,
        study.study,
        dynamics.dynamics,
        gaze.app,
    ],
    help="Estimate age, gender and pose in photos and video, and calibrate gaze.",
    context_settings={"show_default": True, "max_content_width": 100},
)


def main() -> None:
    gc.set_threshold(100_000)  # collecting during imports and at exit is a seventh of a short run
    warnings.filterwarnings(
        "ignore", module="PIL"
    )  # about sizes and metadata that we check or skip
    try:
        app(prog_name="faceage")
    except (ValueError, OSError, MemoryError) as error:
        note(f"Error: {str(error) or 'there is not enough memory'}")
        sys.exit(1)
    finally:
        gc.freeze()
