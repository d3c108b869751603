"""Decoding a video with FFmpeg as far as it goes, and noticing where it is damaged."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av

from faceage_core.io.images import Pixels
from faceage_core.io.video_pixels import DisplayMatrix, deinterlaced, display_matrix, shown_pixels
from faceage_core.io.video_times import Stamped, with_times

_SHORTFALL = 0.25  # seconds by which a whole file may fall short of the length that it states
_MPEG_STREAMS = ("mpegts", "mpeg", "mpegvideo")  # they state no length, and their clock may jump


class Decoder:
    """Reads the main video stream of an open file, once.

    Parameters
    ----------
    container : av.container.InputContainer
        The file.
    """

    def __init__(self, container: av.container.InputContainer) -> None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise ValueError("the file holds no video that FFmpeg decodes")
        self._container, self._stream = container, stream
        self._start = None if container.start_time is None else container.start_time / av.time_base
        self._tick = stream.time_base or 0
        self._usual_duration = 1 / float(stream.guessed_rate or 25)
        self._turn: DisplayMatrix | None = None
        self._count = 0  # of frames, with the lost ones
        self._end = 0.0  # of the packets so far, in any stream
        self._first_lost: int | None = None

    def frames(self) -> Iterator[tuple[int, float, Pixels]]:
        """Yield each frame's number, time and pixels. Then raise a ValueError if any are lost."""
        is_mpeg_stream = self._container.format.name in _MPEG_STREAMS
        last_time = time_before_loss = 0.0
        for number, time, picture in deinterlaced(with_times(self._decoded(), is_mpeg_stream)):
            last_time = time
            if self._first_lost is None or number < self._first_lost:
                time_before_loss = time
            turn = self._turn or DisplayMatrix()
            aspect = float(self._stream.sample_aspect_ratio or 1)
            yield number, time, shown_pixels(picture, aspect, turn)

        length = 0.0 if is_mpeg_stream else self._stated_length()
        if self._end < length - max(_SHORTFALL, 2 * self._usual_duration):
            raise ValueError(
                f"the video breaks off at frame {self._count} ({last_time:.2f} of {length:.2f} s)"
            )
        if self._first_lost is not None:
            raise ValueError(
                f"the video is damaged at frame {self._first_lost} ({time_before_loss:.2f} s)"
            )
        if not self._count:
            raise ValueError("the video has no frames")

    def _decoded(self) -> Iterator[Stamped]:
        codec = self._stream.codec_context
        # AVI has no times of showing, and FFmpeg's guesses are wrong where B-frames change the
        # order. But its packets fill the slots in which frames are shown, one each.
        is_avi = self._container.format.name == "avi"
        slots: deque[int | None] = deque()
        for packet in self._packets():
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                self._lose_frame()
                continue
            if is_avi and packet is not None:
                slots.append(packet.dts)
                if len(slots) > codec.reorder_depth + 1:  # an earlier packet gave no frame
                    slots.popleft()
            for picture in pictures:
                # Only once, since asking ties a frame into a reference cycle.
                self._turn = self._turn or display_matrix(picture)
                ticks = slots.popleft() if slots else picture.pts
                if picture.is_corrupt:  # FFmpeg has painted over a missing part
                    if self._count:  # a recording may well begin amid a frame
                        self._lose_frame()
                    continue
                duration = float(max(picture.duration, 0) * self._tick) or self._usual_duration
                yield Stamped(self._count, self._seconds(ticks), duration, picture)
                self._count += 1

    def _lose_frame(self) -> None:
        if self._first_lost is None:
            self._first_lost = self._count
        self._count += 1

    def _seconds(self, ticks: int | None) -> float | None:
        if ticks is None:
            return None
        if self._start is None:  # a bare stream starts with its first frame
            self._start = float(ticks * self._tick) - self._count * self._usual_duration
        return float(ticks * self._tick) - self._start

    def _packets(self) -> Iterator[av.Packet[Any] | None]:
        """Yield the stream's packets as far as they can be read, then None to drain the decoder."""
        with suppress(av.FFmpegError):
            for packet in self._container.demux():
                if not packet.size:
                    continue
                ticks = packet.dts if packet.pts is None else packet.pts
                if ticks is not None:
                    end = (ticks + (packet.duration or 0)) * (packet.time_base or 0)
                    self._end = max(self._end, float(end))
                if packet.stream_index == self._stream.index:
                    yield packet
        yield None

    def _stated_length(self) -> float:
        if self._container.format.name == "avi":  # FFmpeg shortens a cut file's length, not this
            return float(self._stream.frames * self._tick)
        return (self._container.duration or 0) / av.time_base
