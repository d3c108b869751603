"""Reading and writing the frames of video files."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import NamedTuple

from faceage_core.io.image_formats import animation_format, decoding_errors, open_image
from faceage_core.io.images import Pixels, read_rgb
from faceage_core.io.outputs import written_whole
from faceage_core.io.video_formats import open_video

_TICK = Fraction(1, 90_000)
_UNSTATED_DELAY = 100  # milliseconds for which browsers show a frame whose delay is 0


class Frame(NamedTuple):
    """One picture of a video."""

    number: int  # from 0
    time: float  # in seconds from the file's start, as a player shows it
    pixels: Pixels  # upright RGB


class BrokenVideo(ValueError):
    """Raised after the last frame that can be read. The message does not name the file."""


def read_frames(path: str | os.PathLike[str]) -> Generator[Frame]:
    """Read a video or an animated image as a player shows it.

    Frames are upright, deinterlaced and in ordinary colours, and their times increase.

    Parameters
    ----------
    path : str or path-like
        The file.

    Yields
    ------
    Frame
        Those that cannot be decoded keep their numbers, and are left out.

    Raises
    ------
    BrokenVideo
        After the last frame that can be read, if the file is cut off, damaged or no video.
    """
    try:
        if animation_format(Path(path)) is None:
            yield from _video_frames(path)
        else:
            yield from _animation_frames(Path(path))
    except ValueError as error:
        raise BrokenVideo(str(error)) from error


def _video_frames(path: str | os.PathLike[str]) -> Iterator[Frame]:
    import av  # photos do not pay for importing FFmpeg

    from faceage_core.io.video_decoder import Decoder

    with open_video(path) as container:
        try:
            yield from map(Frame._make, Decoder(container).frames())
        except av.FFmpegError as error:
            raise ValueError(f"its frames cannot be converted: {error.strerror}") from error


def _animation_frames(path: Path) -> Iterator[Frame]:
    """Read with Pillow. FFmpeg has no decoder for animated WebP, ignores profiles, and loses the
    frames of a GIF that states no delays."""
    with decoding_errors(), open_image(path) as image:
        first = 1 if image.info.get("default_image") else 0  # a PNG's still for old viewers
        milliseconds = 0.0
        for number, index in enumerate(count(first)):  # `n_frames` would fail on a cut GIF
            try:
                image.seek(index)
                pixels = read_rgb(image)
            except EOFError:
                return
            except Exception as error:
                raise ValueError(
                    f"the video breaks off at frame {number} ({milliseconds / 1000:.2f} s): {error}"
                ) from error
            yield Frame(number, milliseconds / 1000, pixels)
            milliseconds += image.info.get("duration") or _UNSTATED_DELAY


@contextmanager
def video_writer(
    path: str | os.PathLike[str], comment: str = ""
) -> Iterator[Callable[[float, Pixels], None]]:
    """Write a silent H.264 file, which gets its name only once it is complete.

    After an error, or without any frame, `path` stays as it was. But `BrokenVideo` ends the file
    in good order before it is raised again, since the frames that could be read are all there are.

    Parameters
    ----------
    path : str or path-like
        Its suffix gives the container, such as ``.mp4``.
    comment : str
        Goes into the file's metadata.

    Yields
    ------
    callable
        Takes a time in seconds and RGB pixels, and adds that frame. The first sets the size.
    """
    encoder: _Encoder | None = None
    broken_input: BrokenVideo | None = None

    def write(time: float, pixels: Pixels) -> None:
        nonlocal encoder
        if encoder is None:
            partial = stack.enter_context(written_whole(path))
            height, width = pixels.shape[:2]
            encoder = stack.enter_context(closing(_Encoder(partial, height, width, comment)))
        encoder.add(time, pixels)

    with ExitStack() as stack:
        try:
            yield write
        except BrokenVideo as error:
            broken_input = error
        if encoder:
            encoder.flush()
    if broken_input:
        raise broken_input


class _Encoder:
    """H.264 in the colours of BT.709, and tagged so, since players guess differently otherwise."""

    def __init__(self, path: Path, height: int, width: int, comment: str) -> None:
        import av
        from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc, VideoReformatter

        self._container = av.open(os.path.abspath(path), "w")
        self._container.metadata["comment"] = comment
        self._stream = self._container.add_stream(
            "libx264", options={"preset": "superfast", "bf": "0", "colorspace": "bt709"}
        )
        codec = self._stream.codec_context
        codec.height, codec.width = (max(side // 2 * 2, 2) for side in (height, width))
        codec.time_base = self._stream.time_base = _TICK
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        codec.color_range = ColorRange.MPEG
        self._reformatter = VideoReformatter()
        self._ticks = -1

    def add(self, time: float, pixels: Pixels) -> None:
        import av
        from av.video.reformatter import ColorRange, Colorspace

        frame = self._reformatter.reformat(
            av.VideoFrame.from_ndarray(pixels, format="rgb24"),
            self._stream.codec_context.width,
            self._stream.codec_context.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        self._ticks = max(round(time / _TICK), self._ticks + 1)
        frame.pts, frame.time_base = self._ticks, _TICK
        self._container.mux(self._stream.encode(frame))

    def flush(self) -> None:
        self._container.mux(self._stream.encode(None))

    def close(self) -> None:
        self._container.close()
