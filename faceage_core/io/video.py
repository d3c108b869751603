"""Reading and writing the frames of video files."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from faceage_core.io.images import Pixels

if TYPE_CHECKING:  # photos do not pay for importing FFmpeg
    import av

_SHORTFALL = 0.25  # seconds by which a whole file may fall short of the length that it states
_TICK = Fraction(1, 90_000)


class Frame(NamedTuple):
    number: int  # from 0
    time: float  # in seconds from the file's start, as a player shows it
    pixels: Pixels  # upright RGB


class BrokenVideo(ValueError):
    """Raised after the last frame that can be read. The message does not name the file."""


def read_frames(path: str | os.PathLike[str]) -> Generator[Frame, None, None]:
    """Yield a video's frames. Those that cannot be decoded keep their numbers, and are left out."""
    import av

    # Before version 19, PyAV refuses a file whose title is not UTF-8.
    lenient: Any = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        # Without the list, a playlist under a video's name could make FFmpeg fetch an address.
        container = av.open(
            os.path.abspath(path), container_options={"protocol_whitelist": "file"}, **lenient
        )
    except av.FFmpegError as error:
        is_missing = isinstance(error, FileNotFoundError | PermissionError)
        raise BrokenVideo(
            error.strerror if is_missing else "not a video, or its index is cut off"
        ) from error
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise BrokenVideo("the file holds no video that FFmpeg decodes")
        yield from _decoded(container, stream)


def _decoded(container: "av.container.InputContainer", stream: "av.VideoStream") -> Iterator[Frame]:
    import av

    start, rate = (container.start_time or 0) / av.time_base, float(stream.guessed_rate or 25)
    number, time, end, damage = 0, -1 / rate, 0.0, None
    turn: list[int] = []
    for packet in _packets(container):
        if (
            packet is not None
            and (stamp := packet.dts if packet.pts is None else packet.pts) is not None
        ):
            end = max(end, float((stamp + (packet.duration or 0)) * (packet.time_base or 0)))
        if packet is not None and packet.stream.index != stream.index:
            continue
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            damage, frames = damage or f"frame {number} ({max(time, 0):.2f} s)", []
            number += 1
        for frame in frames:
            own = time if frame.pts is None else float(frame.pts * (stream.time_base or 0)) - start
            time = own if own > time else time + 1 / rate  # raw streams and AVI may give no order
            turn = turn or _display_matrix(frame)  # once, since asking ties a frame into a cycle
            yield Frame(number, time, _upright(frame, stream.sample_aspect_ratio, turn))
            number += 1
    stated = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # FFmpeg shortens a cut file's length, but not this count
        stated = float(stream.frames * (stream.time_base or 0))
    if end < stated - max(_SHORTFALL, 2 / rate):
        raise BrokenVideo(
            f"the video breaks off at frame {number} ({max(time, 0):.2f} of {stated:.2f} s)"
        )
    if damage or not number:
        raise BrokenVideo(
            f"the video is damaged at {damage}" if damage else "the video has no frames"
        )


def _packets(container: "av.container.InputContainer") -> "Iterator[av.Packet[Any] | None]":
    """Yield packets as far as they can be read, then None, which drains the decoder."""
    import av

    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux() if packet.size)
    yield None


def _display_matrix(frame: "av.VideoFrame") -> list[int]:
    """Return a, b, c and d: a stored pixel (x, y) is shown at (a * x + c * y, b * x + d * y)."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return [1, 0, 0, 1]
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return [a, b, c, d]


def _upright(frame: "av.VideoFrame", aspect: Fraction | None, matrix: list[int]) -> Pixels:
    width = max(round(frame.width * min(max(float(aspect or 1), 0.25), 4)), 1)
    pixels, (a, b, c, d) = frame.to_ndarray(format="rgb24", width=width), matrix
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1], np.uint8)


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[float, Pixels], None]]:
    """Give a function that adds RGB pixels at a time in seconds to a silent H.264 file."""
    import av

    def write(time: float, pixels: Pixels) -> None:
        if not stream.codec_context.is_open:
            stream.height, stream.width = (max(side // 2 * 2, 2) for side in pixels.shape[:2])
        frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
        frame.pts, frame.time_base = round(time / _TICK), _TICK
        container.mux(stream.encode(frame))

    with av.open(os.path.abspath(path), "w") as container:
        stream = container.add_stream("libx264", options={"preset": "superfast", "bf": "0"})
        stream.codec_context.time_base = stream.time_base = _TICK
        try:
            yield write
        finally:
            if stream.codec_context.is_open:
                container.mux(stream.encode(None))
