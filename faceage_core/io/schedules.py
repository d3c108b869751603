"""Tables of what was on the screen between a `start` and an `end`, in seconds of a video."""

import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faceage_core.io.tables import Table, read_table


@dataclass(frozen=True, slots=True)
class Schedule:
    table: Table
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]

    def rows_at(self, times: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return the row that covers each time, or -1."""
        order = self.starts.argsort()
        rows = order[np.searchsorted(self.starts[order], times, side="right") - 1]
        return np.where((self.starts[rows] <= times) & (times < self.ends[rows]), rows, -1)


def read_schedule(path: str | os.PathLike[str], *other_columns: str) -> Schedule:
    table = read_table(path, ["start"])
    for name in other_columns:
        table.column(name)  # so that its absence shows before a long video is read
    starts, ends = np.array(table.numbers("start")), np.array(table.numbers("end"))
    if not table.rows:
        raise ValueError(f"{path} has no rows")
    last_end = -np.inf
    for row in starts.argsort():
        if ends[row] <= starts[row]:
            raise table.error(table.lines[row], "the end is not after the start")
        if starts[row] < last_end:
            raise table.error(table.lines[row], "it starts before an earlier row ends")
        last_end = ends[row]
    return Schedule(table, starts, ends)
