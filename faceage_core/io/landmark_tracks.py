"""Tables with a row of 3-D landmarks for each frame, from OpenFace or MediaPipe."""

import os
import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from faceage_core.io.tables import Table, read_table

_TIMES = ("timestamp", "time")
_MISSING = ("", "na", "nan")
_LONGEST_STEP = 2  # seconds; more means that the times are in another unit


def read_landmark_track(
    path: str | os.PathLike[str], frame_size: tuple[int, int] | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the times and (frames, points, 3) of the rows in which the face was found."""
    table = read_table(path, _TIMES)
    if table.find("face_id") is not None and len(faces := set(table.column("face_id"))) > 1:
        raise ValueError(f"the table holds {len(faces)} faces; keep the rows of one face_id")
    time = next(name for name in _TIMES if table.find(name) is not None)
    axes = [_axis(table, axis) for axis in "xyz"]
    if len(counts := {each.shape[1] for each in axes}) > 1:
        raise ValueError(f"x, y and z have different numbers of columns: {sorted(counts)}")
    times, points = np.array(table.numbers(time)), np.stack(axes, axis=-1)
    found = np.isfinite(points).all(axis=(1, 2))
    if table.find("success") is not None:
        found &= np.array(table.numbers("success")) > 0
    times, points = times[found], points[found]
    if len(times) > 1 and np.median(np.diff(times)) > _LONGEST_STEP:
        raise ValueError(f"the column {time} must be in seconds")
    if (
        len(times)
        and (np.median(points[..., :2]) > 0)
        and np.ptp(points[..., :2], axis=1).max() < 2
    ):
        if frame_size is None:
            raise ValueError(
                "the landmarks run from 0 to 1, so the frame's width and height are needed"
            )
        points *= (*frame_size, frame_size[0])  # MediaPipe's z has the unit of its x
    return times, points


def _axis(table: Table, axis: str) -> NDArray[np.float64]:
    """Return (rows, points). OpenFace has both: x_0 in the image, and X_0 in space."""
    for letter in (axis.upper(), axis):
        matches = enumerate(re.fullmatch(rf"{letter}[_ ]?(\d+)", name) for name in table.names)
        if places := {int(match[1]): place for place, match in matches if match}:
            break
    if missing := set(range(len(places) or 1)) - set(places):
        raise ValueError(f"there is no column named {axis}_{min(missing)}")
    columns = (
        replace(table, names=[name], rows=[[row[place]] for row in table.rows]).numbers(
            name, _MISSING
        )
        for _, place in sorted(places.items())
        for name in [table.names[place]]
    )
    return np.array(list(columns)).T
