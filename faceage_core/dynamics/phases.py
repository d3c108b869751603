"""The onset, apex and offset of an expression."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base.checks import finite_array

LEAST_RISE = 0.04  # of the lip amplitude, which is 0.5 at rest and about 0.6 in a smile

_STANDSTILL = 0.1  # of a movement's top speed
_LEAST_RETURN = 0.25  # of the rise, for a fall to be the offset


class Phases(NamedTuple):
    """Frames of each phase. The apex and the offset are empty if the clip ends before them."""

    onset: range
    apex: range
    offset: range


def find_phases(lips: ArrayLike) -> Phases | None:
    """Split a smile by its largest rise, and the largest fall after that.

    Parameters
    ----------
    lips : array-like of shape (frames,)
        The smoothed amplitude of the lip corners.

    Returns
    -------
    Phases or None
        None if it never rises by `LEAST_RISE`.

    Examples
    --------
    >>> find_phases([0.5, 0.55, 0.6, 0.6, 0.6, 0.55, 0.5]).onset
    range(0, 3)
    """
    signal = finite_array("lips", lips, np.float64)
    start, peak = _largest_rise(signal)
    if peak == start or (rise := signal[peak] - signal[start]) < LEAST_RISE:
        return None
    leaving, end = (peak + each for each in _largest_rise(-signal[peak:]))
    if signal[leaving] - signal[end] < _LEAST_RETURN * rise:
        leaving, end = len(signal), len(signal) - 1
    return Phases(
        range(start, peak + 1), range(peak + 1, max(leaving, peak + 1)), range(leaving, end + 1)
    )


def _largest_rise(signal: NDArray[Any]) -> tuple[int, int]:
    """Return the first and last frame of the run that rises most, less its creeping ends."""
    speeds = np.diff(signal)
    edges = np.flatnonzero(np.diff(speeds > 0, prepend=False, append=False)).reshape(-1, 2)
    if not len(edges):
        return 0, 0
    first, last = edges[np.diff(signal[edges]).argmax()]
    moving = first + np.flatnonzero(speeds[first:last] >= _STANDSTILL * speeds[first:last].max())
    return int(moving[0]), int(moving[-1]) + 1
