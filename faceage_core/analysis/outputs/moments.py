"""What a track tallies of the things that come and go: shares of its time, and blinks."""

from collections.abc import Callable
from typing import Any

from faceage_core.analysis.outputs.base import MomentFusion, Values
from faceage_core.faces.eye_net import LONGEST_BLINK

_SHUT, _OPEN = 0.5, 0.7  # the gap keeps a wavering `eyes_open` from counting twice


class ShareFusion(MomentFusion):
    """Also gives the share of the time in which the chance in a column is a half or more.

    A frame lasts until the next, so the frame rate may vary. A frame that a longer gap follows,
    as when the face is hidden, lasts at most twice as long as the one before it.
    """

    def __init__(self, report: Callable[[Any], Values], column: str) -> None:
        super().__init__(report)
        self._column = column
        self._last_time: float | None = None
        self._last_step = float("inf")
        self._was_so = False
        self._seconds = self._seconds_so = 0.0

    def add(self, time: float, estimate: Any, weight: float) -> None:
        super().add(time, estimate, weight)
        if self._last_time is not None:
            step = min(time - self._last_time, 2 * self._last_step)
            self._seconds += step
            self._seconds_so += step * self._was_so
            self._last_step = time - self._last_time
        self._last_time = time
        self._was_so = self._report(estimate).get(self._column, 0) >= 0.5

    def tallies(self) -> Values:
        if not self._weight:
            return {}
        last_step = min(self._last_step, self._seconds) or 1
        share = (self._seconds_so + last_step * self._was_so) / (self._seconds + last_step)
        return {f"{self._column}_share": share}


class BlinkFusion(MomentFusion):
    """Also counts how often the eyes shut and soon open again."""

    def __init__(self, report: Callable[[Any], Values]) -> None:
        super().__init__(report)
        self._last_open = -float("inf")
        self._has_shut = False
        self._blinks = 0

    def add(self, time: float, estimate: Any, weight: float) -> None:
        super().add(time, estimate, weight)
        chance = self._report(estimate)["eyes_open"]
        if chance < _SHUT:
            self._has_shut = True
        elif chance >= _OPEN or not self._has_shut:
            self._blinks += self._has_shut and time - self._last_open <= LONGEST_BLINK
            self._last_open, self._has_shut = time, False

    def tallies(self) -> Values:
        return {"blinks": self._blinks}
