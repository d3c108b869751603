"""`faceage gaze describe`."""

import math
from pathlib import Path

import click

from faceage_core.cli.common import progress_bar
from faceage_core.cli.gaze import common


@click.command()
@common.tables
@common.output
@common.images
@common.stimulus_column
def describe(
    tables: tuple[Path, ...], output: Path, images: Path | None, stimulus_column: str | None
) -> None:
    """Measure each stimulus's heterogeneity and complexity."""
    from faceage_core.gaze import heterogeneity, image_complexity
    from faceage_core.gaze.stimuli import read_stimulus, stimulus_files
    from faceage_core.gaze.viewers import patterns_of
    from faceage_core.io.gaze_tables import read_gaze
    from faceage_core.io.tables import write_table

    common.check_table_output(output, [*tables])
    gaze = read_gaze(*tables, stimulus_column=stimulus_column)
    pictures = stimulus_files(images, common.named_stimuli(gaze)) if images else {}
    rows = []
    for name, patterns in progress_bar(list(patterns_of(gaze).items()), "Describing"):
        beta, gamma = (
            image_complexity(read_stimulus(pictures[name]))
            if name in pictures
            else (math.nan, math.nan)
        )
        rows.append([name, len(patterns), heterogeneity(patterns), beta, gamma])
    write_table(output, ["stimulus", "viewers", "heterogeneity", "beta", "gamma"], rows)
    print(f"Wrote {len(rows):,} stimuli to {output}")
