"""The frames of a video file."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from faceage_core.io.images import Pixels


def read_frames(path: str | os.PathLike[str]) -> Iterator[tuple[float, Pixels]]:
    """Yield each frame's time in seconds, as the file gives it, and its upright RGB pixels."""
    file = Path(path).resolve(strict=True)  # FFmpeg would take some names for addresses
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    level = cv2.utils.logging.getLogLevel()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        capture = cv2.VideoCapture(str(file), cv2.CAP_FFMPEG)
    finally:
        cv2.utils.logging.setLogLevel(level)
    try:
        more, frame = capture.read()
        if not more:
            raise ValueError(f"{path} is not a video that FFmpeg reads")
        while more:
            pixels = np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), np.uint8)
            yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, pixels
            more, frame = capture.read()
    finally:
        capture.release()
