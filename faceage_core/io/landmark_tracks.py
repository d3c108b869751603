"""Tables with a row of 3-D landmarks for each frame, from OpenFace or MediaPipe."""

import re
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from faceage_core.io.outputs import AnyPath
from faceage_core.io.tables import (
    BLANKS,
    find_column,
    number_column,
    numbers,
    read_table,
    required_column,
    text_column,
)

if TYPE_CHECKING:
    import pandas as pd

_TIMES = ("timestamp", "time")
_LONGEST_STEP = 2  # seconds; more means that the times are in another unit


def read_landmark_track(
    path: AnyPath, frame_size: tuple[int, int] | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Read the rows in which the face was found.

    Parameters
    ----------
    path : path-like
    frame_size : (width, height), optional
        Needed for landmarks that run from 0 to 1.

    Returns
    -------
    times : ndarray, shape (frames,)
        In seconds.
    points : ndarray, shape (frames, points, 3)
    """
    table = read_table(path, [*_TIMES, "x_0", "x0"])
    if find_column(table, "face_id") and len(faces := set(text_column(table, "face_id"))) > 1:
        raise ValueError(f"the table holds {len(faces)} faces; keep the rows of one face_id")
    time_column = required_column(table, *_TIMES)
    axes = [_axis(table, axis) for axis in "xyz"]
    if len(counts := {each.shape[1] for each in axes}) > 1:
        raise ValueError(f"x, y and z have different numbers of columns: {sorted(counts)}")
    times, points = number_column(table, time_column), np.stack(axes, axis=-1)

    found = np.isfinite(points).all(axis=(1, 2))
    if find_column(table, "success"):
        found &= number_column(table, "success") > 0
    times, points = times[found], points[found]
    if len(times) > 1 and np.median(np.diff(times)) > _LONGEST_STEP:
        raise ValueError(f"the column {time_column} must be in seconds")
    if len(times) and _runs_from_0_to_1(points[..., :2]):
        if frame_size is None:
            raise ValueError(
                "the landmarks run from 0 to 1, so the frame's width and height are needed"
            )
        width, height = frame_size
        points *= (width, height, width)  # MediaPipe's z has the unit of its x
    return times, points


def _runs_from_0_to_1(points: NDArray[np.float64]) -> bool:
    return bool(np.median(points) > 0 and np.ptp(points, axis=1).max() < 2)


def _axis(table: "pd.DataFrame", axis: str) -> NDArray[np.float64]:
    """Return (rows, points). OpenFace has both: x_0 in the image, and X_0 in space."""
    places = _numbered_columns(table, axis.upper()) or _numbered_columns(table, axis)
    if missing := set(range(len(places) or 1)) - set(places):
        raise ValueError(f"there is no column named {axis}_{min(missing)}")
    return numbers(table.iloc[:, [places[point] for point in range(len(places))]], BLANKS)


def _numbered_columns(table: "pd.DataFrame", letter: str) -> dict[int, int]:
    """Return the place of each point's column."""
    places = {}
    for place, name in enumerate(table.columns):
        if match := re.fullmatch(rf"{letter}[_ ]?(\d+)", name):
            if int(match[1]) in places:
                raise ValueError(f"there are several columns named {name}")
            places[int(match[1])] = place
    return places
