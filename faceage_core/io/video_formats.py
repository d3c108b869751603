"""The video formats that we read, and opening a file as one of those only."""

import os
from typing import TYPE_CHECKING, Any, cast

from faceage_core.io.files import check_input

if TYPE_CHECKING:  # photos do not pay for importing FFmpeg
    import av

# FFmpeg knows more, but its playlists, scripts and image sequences open other files.
_SUFFIXES_BY_DEMUXER = {
    "mov": (".mp4", ".mov", ".m4v", ".3gp", ".3g2", ".f4v", ".qt"),
    "matroska": (".mkv", ".webm"),
    "avi": (".avi", ".divx"),
    "mpegts": (".ts", ".mts", ".m2ts", ".m2t", ".tod"),
    "mpeg": (".mpg", ".mpeg", ".vob", ".mod"),
    "asf": (".wmv", ".asf"),
    "flv": (".flv",),
    "live_flv": (),
    "mxf": (".mxf",),
    "ogg": (".ogv",),
    "dv": (".dv",),
    "rm": (".rm", ".rmvb"),
    "wtv": (".wtv",),
    "dhav": (".dav",),
    "nut": (".nut",),
    "ivf": (".ivf",),
    "yuv4mpegpipe": (".y4m",),
    "gif": (),
    # Bare streams, as cameras and recorders write them
    "h264": (".h264", ".264", ".avc"),
    "hevc": (".h265", ".265", ".hevc"),
    "obu": (".obu",),
    "m4v": (),
    "mpegvideo": (".m1v", ".m2v"),
    "mjpeg": (".mjpeg", ".mjpg"),
    "jpeg_pipe": (),
    "mpjpeg": (),
}

VIDEO_SUFFIXES = frozenset(suffix for each in _SUFFIXES_BY_DEMUXER.values() for suffix in each)


def open_video(path: str | os.PathLike[str]) -> "av.container.InputContainer":
    """Open a video by its contents, whatever its name.

    Parameters
    ----------
    path : str or path-like
        The file. No other file and no address is opened, whatever it holds.

    Returns
    -------
    av.container.InputContainer
        To be closed by the caller.
    """
    import av

    check_input(path)
    allowed = {"protocol_whitelist": "file", "format_whitelist": ",".join(_SUFFIXES_BY_DEMUXER)}
    # Before version 19, PyAV refuses a file whose title is not UTF-8.
    lenient: Any = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        container = av.open(os.path.abspath(path), "r", container_options=allowed, **lenient)
        return cast("av.container.InputContainer", container)
    except (FileNotFoundError, PermissionError) as error:
        raise ValueError(error.strerror) from error
    except av.FFmpegError as error:
        raise ValueError(
            "not a video in a format that faceage reads, or its index is cut off"
        ) from error
