"""`faceage gaze plot`."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import click

from faceage_core.cli import options
from faceage_core.cli.common import progress_bar
from faceage_core.cli.gaze import common


@click.command()
@common.tables
@click.option(
    "--output", "-o", type=options.NEW_FOLDER, required=True, help="The folder for the pictures."
)
@common.images
@click.option("--stimulus", multiple=True, help="Draw only this; may be repeated.")
@click.option("--subject", multiple=True, help="Likewise.")
@common.stimulus_column
def plot(
    tables: tuple[Path, ...],
    output: Path,
    images: Path | None,
    stimulus: tuple[str, ...],
    subject: tuple[str, ...],
    stimulus_column: str | None,
) -> None:
    """Draw scan paths and heat maps, before and after calibration."""
    from faceage_core.gaze.stimuli import read_stimulus, stimulus_files
    from faceage_core.gaze.viewers import patterns_of
    from faceage_core.io.gaze_tables import points_before, read_gaze
    from faceage_core.plotting.gaze import plot_gaze

    gaze = read_gaze(*tables, stimulus_column=stimulus_column)
    for name, wanted, present in (
        ("subject", subject, gaze.subjects),
        ("stimulus", stimulus, gaze.stimuli),
    ):
        if absent := set(wanted) - set(present or ()):
            raise ValueError(f"there is no {name} {min(absent)!r}")
    stages = {"Gaze": patterns_of(gaze, subject)}
    if (raw := points_before(gaze)) is not None:
        stages = {
            "Before": patterns_of(replace(gaze, points=raw), subject),
            "After": stages["Gaze"],
        }
    pictures = stimulus_files(images, common.named_stimuli(gaze)) if images else {}
    seen = next(iter(stages.values()))
    names = [name for name in stimulus or pictures or seen if name in seen]
    output.mkdir(parents=True, exist_ok=True)
    for name in progress_bar(names, "Drawing"):
        picture = read_stimulus(pictures[name]) if name in pictures else None
        figure = plot_gaze(name, {stage: own[name] for stage, own in stages.items()}, picture)
        figure.savefig(output / f"{quote(name, safe=' ')}_gaze.png", dpi=100)
    print(f"Wrote {len(names):,} pictures to {output}")
