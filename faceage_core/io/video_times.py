"""Frame times that always advance, from timestamps that may be missing or wrong."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import av

_LOOK_AHEAD = 8  # frames that may overrule a timestamp
_CLOCK_JUMP = 10.0  # seconds; FFmpeg's command also takes more for a break in an MPEG stream


class Stamped(NamedTuple):
    """A decoded frame, with what the file says about its time."""

    number: int
    stamp: float | None  # in seconds from the file's start
    duration: float  # in seconds
    picture: "av.VideoFrame"


class Timed(NamedTuple):
    """A decoded frame, with its time in seconds."""

    number: int
    time: float
    picture: "av.VideoFrame"


def with_times(frames: Iterable[Stamped], clock_may_jump: bool) -> Iterator[Timed]:
    """Give each frame its timestamp, unless the frames around it contradict that.

    A wrong stamp moves no other frame. Where the clock starts again, as in joined recordings,
    time runs on.

    Parameters
    ----------
    frames : iterable of Stamped
        In the order in which they are shown.
    clock_may_jump : bool
        Whether the stamps are a broadcast clock's, as in MPEG streams. A long jump after the first
        frame or before the last is then a fault, and not a still picture.

    Yields
    ------
    Timed
        With increasing times, from 0 or later.
    """
    source = iter(frames)
    ahead: deque[Stamped] = deque()
    offset = 0.0  # of our time from the file's clock
    previous: Timed | None = None
    step = 0.0
    while frame := (ahead.popleft() if ahead else next(source, None)):
        # Before the first frame, all that is known is that time starts at 0.
        latest = previous.time if previous else -frame.duration / 2
        due = latest + step * (frame.number - previous.number) if previous else 0.0
        step = frame.duration
        time = due if frame.stamp is None else frame.stamp + offset

        if not latest < time <= due + step / 2:
            ahead.extend(islice(source, _LOOK_AHEAD - len(ahead)))
            is_early = time <= latest
            is_at_an_end = frame.number == 1 or not ahead
            if (room := _room_per_frame(latest, time, ahead, offset)) is not None:
                time = min(due, latest + room) if previous else 0.0
            elif is_early or (clock_may_jump and is_at_an_end and time > due + _CLOCK_JUMP):
                offset += due - time
                time = due

        previous = Timed(frame.number, max(time, 0.0), frame.picture)
        yield previous


def _room_per_frame(
    latest: float, time: float, ahead: Iterable[Stamped], offset: float
) -> float | None:
    """If a later frame shows `time` to be out of line, return the even spacing up to that frame."""
    for frames_between, frame in enumerate(ahead, start=1):
        if frame.stamp is None:
            continue
        later = frame.stamp + offset
        if time <= latest < later or latest < later < time:
            return (later - latest) / (frames_between + 1)
    return None
