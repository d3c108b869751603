"""Rebuild the generic face: the landmark net's mean over frontal, neutral faces, made symmetric."""

from pathlib import Path

import click
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from faceage_core import analyze
from faceage_core.dynamics.face_model import normalise_pose
from faceage_core.io.tables import read_table


@click.command()
@click.argument("london", type=Path)
@click.argument("output", type=Path)
def rebuild(london: Path, output: Path) -> None:
    """Read the table of the London set, and write an .npy file."""
    table = read_table(london, ["path"])
    rows = zip(table.column("path"), table.column("expression"), table.numbers("yaw"), strict=True)
    photos = [london.parent / path for path, look, yaw in rows if look == "neutral" and yaw == 0]
    points = np.array([analyze(photo)[0].landmarks for photo in photos], float)
    mean = normalise_pose(points).mean(axis=0)
    mirrored = mean * (-1, 1, 1)
    _, partners = linear_sum_assignment(cdist(mean, mirrored, "sqeuclidean"))
    np.save(output, ((mean + mirrored[partners]) / 2).astype(np.float32))


if __name__ == "__main__":
    rebuild()
