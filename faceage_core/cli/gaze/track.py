"""`faceage gaze track`."""

from pathlib import Path

import click

from faceage_core.cli import common as shared
from faceage_core.cli import options
from faceage_core.cli.gaze import common


@click.command()
@click.argument("video", type=options.FILE)
@click.argument("schedule", type=options.FILE)
@common.output
@common.templates
@common.images
@common.saliency
@click.option(
    "--signal",
    type=click.Choice(["iris", "manifold", "templates"]),
    default="iris",
    help="The iris's place, or eye features by way of a template subject.",
)
@click.option(
    "--template-subject",
    type=options.FILE,
    nargs=2,
    metavar="VIDEO TARGETS",
    help="Someone looking at targets, and a table of start, end, x and y.",
)
@common.method
@common.affine
def track(
    video: Path,
    schedule: Path,
    output: Path,
    templates: tuple[Path, ...],
    images: Path | None,
    saliency: Path | None,
    signal: str,
    template_subject: tuple[Path, Path] | None,
    method: str,
    affine: bool,
) -> None:
    """Find where someone on a webcam looked in each frame.

    SCHEDULE has the columns stimulus, start and end, in seconds of the VIDEO.
    """
    from faceage_core.gaze import EyeManifold, EyeTemplates, webcam
    from faceage_core.io.schedules import read_schedule
    from faceage_core.io.video import BrokenVideo, read_frames

    if (signal == "iris") == bool(template_subject):
        raise ValueError("--template-subject goes with --signal manifold or templates, and only so")
    common.check_table_output(output, [schedule, *templates, *(template_subject or ())])
    run = common.calibration(output, templates, images, saliency, common.calibrator(method, affine))
    shown = read_schedule(schedule, "stimulus")
    targets = template_subject and read_schedule(template_subject[1], "x", "y")

    def record(path: Path, description: str) -> webcam.Recording:
        frames = ((frame.time, frame.pixels) for frame in read_frames(path))
        try:
            return webcam.record_eyes(shared.progress_bar(frames, description))
        except BrokenVideo as error:
            raise ValueError(f"{path}: {error}") from error

    recording = record(video, "Following eyes")
    points = recording.signal
    if template_subject and targets:
        template = record(template_subject[0], "Template subject")
        estimator = EyeManifold() if signal == "manifold" else EyeTemplates()
        points = webcam.signal_by_template(recording, estimator, template, targets)
    run(webcam.as_gaze(recording, points, shown, video.stem))
