"""Tables of what was on the screen between a `start` and an `end`, in seconds of a video."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faceage_core.io.outputs import AnyPath
from faceage_core.io.tables import number_column, read_table, required_column, row_error


@dataclass(frozen=True, slots=True, eq=False)
class Schedule:
    """Spans of time that do not overlap.

    Attributes
    ----------
    table : DataFrame
        From `read_table`, with a row for each span.
    starts, ends : ndarray, shape (rows,)
        In seconds.
    """

    table: pd.DataFrame
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]

    def rows_at(self, times: NDArray[np.float64]) -> NDArray[np.intp]:
        """Find the row that covers each time.

        Parameters
        ----------
        times : ndarray, shape (n,)

        Returns
        -------
        ndarray of int, shape (n,)
            The row's position, or -1.
        """
        order = self.starts.argsort()
        rows = order[np.searchsorted(self.starts[order], times, side="right") - 1]
        return np.where((self.starts[rows] <= times) & (times < self.ends[rows]), rows, -1)


def read_schedule(path: AnyPath, *other_columns: str) -> Schedule:
    """Read a table with a `start` and an `end` in each row.

    Parameters
    ----------
    path : path-like
    *other_columns : str
        Further columns that it must have, so that their absence shows before a long video is read.

    Returns
    -------
    Schedule
    """
    table = read_table(path, ["start", "end", *other_columns])
    for name in other_columns:
        required_column(table, name)
    starts, ends = number_column(table, "start"), number_column(table, "end")
    if table.empty:
        raise ValueError(f"{path} has no rows")
    last_end = -np.inf
    for row in starts.argsort():
        if ends[row] <= starts[row]:
            raise row_error(table, row, "the end is not after the start")
        if starts[row] < last_end:
            raise row_error(table, row, "it starts before an earlier row ends")
        last_end = ends[row]
    return Schedule(table, starts, ends)
