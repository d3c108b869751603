"""Rebuild the generic face: the landmark net's mean over frontal, neutral faces, made symmetric."""

from pathlib import Path

import click
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from faceage_core import analyze
from faceage_core.dynamics.face_model import normalise_pose
from faceage_core.io.labels import read_labels


@click.command()
@click.argument("london", type=Path)
@click.argument("output", type=Path)
def rebuild(london: Path, output: Path) -> None:
    """Read the table of the London set, and write an .npy file."""
    labels = read_labels(london, trait="expression", yaw=True)
    photos = [label.path for label in labels if label.trait == "neutral" and label.yaw == 0]
    points = np.array([analyze(photo)[0].landmarks for photo in photos], float)
    mean = normalise_pose(points).mean(axis=0)
    mirrored = mean * (-1, 1, 1)
    _, partners = linear_sum_assignment(cdist(mean, mirrored, "sqeuclidean"))
    np.save(output, ((mean + mirrored[partners]) / 2).astype(np.float32))


if __name__ == "__main__":
    rebuild()
