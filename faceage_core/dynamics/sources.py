"""Expressions from video, or from landmarks that another program tracked."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from faceage_core._base.checks import finite_array
from faceage_core._base.threads import default_workers, run
from faceage_core.dynamics.expression import Expression, check_length, measure_expression
from faceage_core.dynamics.face_model import VERTICES, eye_centres, warped_face
from faceage_core.dynamics.tracker import LostFace, SurfaceTracker
from faceage_core.faces import align, mesh
from faceage_core.faces.landmarks import Landmarks
from faceage_core.faces.squares import Pyramid, as_complex
from faceage_core.io.images import Pixels
from faceage_core.io.landmark_tracks import read_landmark_track
from faceage_core.io.media import is_video
from faceage_core.io.video import read_frames
from faceage_core.tracking.follow import follow_face

_FRONTAL = 25  # degrees of yaw and pitch
NO_FRONTAL_FACE = f"no frame shows a face that is turned less than {_FRONTAL} degrees"


class Take:
    """One face's surface, followed without a break from a frontal frame."""

    def __init__(self, time: float, frame: Pyramid, landmarks: Landmarks) -> None:
        self._surface = SurfaceTracker(frame, landmarks.points[:VERTICES])
        self._faces = [_aligned(frame.pixels, self._surface.vertices)]
        self.times = [time]

    def add(self, time: float, frame: Pyramid) -> None:
        """Move on to the next frame, or raise `LostFace`."""
        self._faces.append(_aligned(frame.pixels, self._surface.update(frame)))
        self.times.append(time)

    def measurements(self) -> tuple[NDArray[np.float64], NDArray[np.float64], Pixels]:
        """Return each frame's time, mesh and aligned face."""
        return np.array(self.times), self._surface.meshes(), np.array(self._faces)


def is_frontal(landmarks: Landmarks) -> bool:
    yaw, pitch, _ = landmarks.angles
    return max(abs(yaw), abs(pitch)) < _FRONTAL


def read_expression(
    path: str | os.PathLike[str], *, frame_size: tuple[int, int] | None = None, volume: bool = False
) -> Expression:
    """Measure the expression in a video, or in a table of MediaPipe's or OpenFace's landmarks.

    Parameters
    ----------
    path : path-like
    frame_size : (int, int), optional
        Width and height, for landmarks that are given from 0 to 1.
    volume : bool
        Whether to keep the faces that LBP-TOP and VLBP need.

    Returns
    -------
    Expression
    """
    if is_video(Path(path)):
        return expression_from_frames((frame[1:] for frame in read_frames(path)), volume=volume)
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".txt", ".xls", ".xlsx"):
        raise ValueError("it is neither a video nor a table of landmarks")
    return expression_from_landmarks(*read_landmark_track(path, frame_size))


def read_expressions(
    paths: Sequence[Path], frame_size: tuple[int, int] | None = None, volume: bool = False
) -> Iterator[Expression | ValueError]:
    """Yield each clip's expression, or why it cannot be used."""

    def attempt(path: Path) -> Expression | ValueError:
        try:
            return read_expression(path, frame_size=frame_size, volume=volume)
        except ValueError as error:
            return ValueError(*error.args)  # without the traceback, which holds the frames

    return on_all_cores(attempt, paths)


def on_all_cores[Result](read: Callable[[Path], Result], paths: Sequence[Path]) -> Iterator[Result]:
    """Yield the result for each clip in turn."""

    def read_range(batch: Sequence[Path], start: int, stop: int) -> list[Result]:
        return list(map(read, batch[start:stop]))

    size = 4 * default_workers()
    for batch in (paths[start : start + size] for start in range(0, len(paths), size)):
        with threadpool_limits(1):  # set once here, since threads would undo each other's
            parts = run(read_range, (batch,), len(batch), len(batch) * 1e9, None)
        yield from (result for part in parts for result in part)


def expression_from_frames(
    frames: Iterable[tuple[float, Pixels]], *, volume: bool = False
) -> Expression:
    """Measure the expression of the main face in some frames, from when it is frontal.

    Parameters
    ----------
    frames : iterable of (float, ndarray)
        Each frame's time in seconds, and its RGB pixels.
    volume : bool
        Whether to keep the faces that LBP-TOP and VLBP need.

    Returns
    -------
    Expression
    """
    frames = iter(frames)
    with threadpool_limits(1):  # BLAS's threads slow matrices this small
        for time, frame, landmarks in follow_face(frames):
            if landmarks and is_frontal(landmarks):
                take = Take(time, frame, landmarks)
                break
        else:
            raise ValueError(NO_FRONTAL_FACE)
        for time, pixels in frames:
            check_length(len(take.times) + 1)
            try:
                take.add(time, Pyramid(pixels))
            except LostFace as error:
                cause = f"at {time:.2f} s {error}; cut the clip to the expression"
                raise ValueError(cause) from None
    return measure_expression(*take.measurements(), volume)


def expression_from_landmarks(times: ArrayLike, points: ArrayLike) -> Expression:
    """Measure the expression in landmarks that another program tracked.

    Parameters
    ----------
    times : array-like of shape (frames,)
        In seconds.
    points : array-like of shape (frames, n, 3)
        In one unit: MediaPipe's 468 or 478 points, or OpenFace's 68.

    Returns
    -------
    Expression
    """
    seconds, tracks = (
        finite_array("times", times, np.float64),
        finite_array("points", points, np.float64),
    )
    if tracks.shape not in [(seconds.size, count, 3) for count in (68, VERTICES, mesh.POINTS)]:
        raise ValueError(
            f"points must have shape ({seconds.size}, 68, 468 or 478, 3), not {tracks.shape}"
        )
    check_length(len(tracks))
    if tracks.shape[1] == len(mesh.SIXTY_EIGHT):
        return measure_expression(seconds, warped_face(mesh.SIXTY_EIGHT, tracks))
    return measure_expression(seconds, tracks[:, :VERTICES])


def _aligned(pixels: Pixels, vertices: ArrayLike) -> Pixels:
    left, right = as_complex(eye_centres(np.asarray(vertices))).tolist()
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return align.cut_by_eyes(grey, (left, right), align.FACE_SHAPE)
