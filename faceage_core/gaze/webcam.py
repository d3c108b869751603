"""From a webcam video to an uncalibrated gaze signal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceage_core._base.progress import Progress, no_progress
from faceage_core.faces.eye_net import LONGEST_BLINK
from faceage_core.faces.landmarks import Landmarks
from faceage_core.faces.squares import Pyramid
from faceage_core.gaze.corners import CornerMatcher
from faceage_core.gaze.eyes import eye_features, measure_eyes, net_signal
from faceage_core.gaze.initial import EyeManifold, EyeTemplates
from faceage_core.gaze.trials import Array, Indices
from faceage_core.io.cells import number_text
from faceage_core.io.gaze_tables import Gaze
from faceage_core.io.images import Pixels
from faceage_core.io.schedules import Schedule, read_schedule
from faceage_core.io.tables import make_table, number_column, row_error, text_column
from faceage_core.io.video import BrokenVideo, read_frames
from faceage_core.tracking.follow import follow_face

_BY_TEMPLATE_SUBJECT = {"manifold": EyeManifold, "templates": EyeTemplates}
_SHUT, _FADED = 0.6, 0.4  # of the usual opening, and of the iris's usual contrast
_BLINK_MARGIN = 0.08  # seconds, for the lids' way down and up
_SETTLING = 0.3  # of a target's time, in which the eyes are still on their way


@dataclass(frozen=True, slots=True, eq=False)
class Recording:
    """What the eyes show in each frame.

    Attributes
    ----------
    times : ndarray, shape (frames,)
        In seconds.
    states : ndarray of str, shape (frames,)
        "open", "blink", "hidden" or "no face". The arrays below are NaN unless it is "open".
    signal : ndarray, shape (frames, 2)
        From the irises.
    features : ndarray, shape (frames, 30)
        The `eye_features` of both eyes.
    net_signal : ndarray, shape (frames, 2)
        From the eye net.
    """

    times: Array
    states: NDArray[np.str_]
    signal: Array
    features: Array
    net_signal: Array


class _Measures(NamedTuple):
    """Those of one frame, or arrays with a row for each."""

    net_signal: Array
    iris_signal: Array
    features: Array
    opening: Array
    contrast: Array


def track_gaze(
    video: Path,
    schedule: Path,
    signal: str = "net",
    template_subject: tuple[Path, Path] | None = None,
    progress: Progress = no_progress,
) -> Gaze:
    """Take an uncalibrated signal from the eyes of the person in a video.

    Parameters
    ----------
    video : Path
    schedule : Path
        A table of each `stimulus`, and its `start` and `end` in seconds of the video.
    signal : {"net", "iris", "manifold", "templates"}
    template_subject : (video, table), optional
        For the last two signals: someone who looks at each `x` and `y` from `start` to `end`.
    progress : callable, optional

    Returns
    -------
    Gaze
        A row for each frame in which a stimulus was shown. The subject is the video's name.
    """
    if signal not in ("net", "iris", *_BY_TEMPLATE_SUBJECT):
        raise ValueError(f"the signal must be net, iris, manifold or templates, not {signal!r}")
    if (signal in _BY_TEMPLATE_SUBJECT) != bool(template_subject):
        raise ValueError("--template-subject goes with --signal manifold or templates, and only so")
    shown = read_schedule(schedule, "stimulus")
    if not template_subject:
        recording = _record_video(video, progress, "Following eyes")
        points = recording.net_signal if signal == "net" else recording.signal
        return as_gaze(recording, points, shown, video.stem)

    template_video, target_table = template_subject
    targets = read_schedule(target_table, "x", "y")
    recording = _record_video(video, progress, "Following eyes")
    template = _record_video(template_video, progress, "Template subject")
    points = signal_by_template(recording, _BY_TEMPLATE_SUBJECT[signal](), template, targets)
    return as_gaze(recording, points, shown, video.stem)


def record_eyes(frames: Iterable[tuple[float, Pixels]]) -> Recording:
    """Follow the most prominent face, and measure its eyes.

    Parameters
    ----------
    frames : iterable of (float, ndarray)
        Each frame's time in seconds, and its RGB pixels.

    Returns
    -------
    Recording
    """
    matchers = [CornerMatcher(), CornerMatcher()]
    all_times, seen, measured = [], [], []
    for number, (time, frame, landmarks) in enumerate(follow_face(frames)):
        all_times.append(time)
        if landmarks:
            seen.append(number)
            measured.append(_measure(frame, landmarks, matchers))
    if not seen:
        raise ValueError("no frame of the video shows a face")

    times = np.array(all_times, float)
    measures = _Measures(*map(np.array, zip(*measured, strict=True)))
    is_blink = _in_blinks(times[seen], measures)
    states = np.full(len(times), "no face")
    states[seen] = np.where(is_blink, "blink", "open")
    states[_in_long_spells(times, states == "blink")] = "hidden"

    def where_open(values: Array) -> Array:
        filled = np.full((len(times), values.shape[1]), np.nan)
        filled[states == "open"] = values[~is_blink]
        return filled

    signal, features = where_open(measures.iris_signal), where_open(measures.features)
    return Recording(times, states, signal, features, where_open(measures.net_signal))


def signal_by_template(
    recording: Recording,
    estimator: EyeTemplates | EyeManifold,
    template: Recording,
    targets: Schedule,
) -> Array:
    """Take the signal from eye features, by way of a template subject.

    Parameters
    ----------
    recording : Recording
    estimator : EyeTemplates or EyeManifold
    template : Recording
        Of someone who looked at the targets.
    targets : Schedule
        With the columns `x` and `y`.

    Returns
    -------
    ndarray, shape (frames, 2)
        NaN where the eyes are not open.
    """
    points = np.column_stack([number_column(targets.table, axis) for axis in "xy"])
    rows = _covered_rows(template, targets)
    settled_times = targets.starts + _SETTLING * (targets.ends - targets.starts)
    is_used = (rows >= 0) & (template.times > settled_times[rows]) & (template.states == "open")
    estimator.fit(template.features[is_used], points[rows[is_used]])
    is_open = recording.states == "open"
    signal = np.full_like(recording.signal, np.nan)
    signal[is_open] = estimator.predict(recording.features[is_open])
    return signal


def as_gaze(recording: Recording, signal: Array, schedule: Schedule, subject: str) -> Gaze:
    """Make a gaze table of a recording.

    Parameters
    ----------
    recording : Recording
    signal : ndarray, shape (frames, 2)
    schedule : Schedule
        With the column `stimulus`.
    subject : str

    Returns
    -------
    Gaze
        The frames in which a stimulus was shown, with their `frame`, `time` and `eyes`.
    """
    names, rows = text_column(schedule.table, "stimulus"), _covered_rows(recording, schedule)
    frames = np.flatnonzero(rows >= 0)
    columns = {
        "stimulus": [names[row] for row in rows[frames]],
        "subject": [subject] * len(frames),
        "frame": [str(frame) for frame in frames],
        "time": [f"{time:.3f}" for time in recording.times[frames]],
        "eyes": recording.states[frames].tolist(),
        "x": [number_text(x) for x in signal[frames, 0]],
        "y": [number_text(y) for y in signal[frames, 1]],
    }
    table = make_table(subject, columns, list(zip(*columns.values(), strict=True)))
    return Gaze(columns["stimulus"], columns["subject"], signal[frames], [table])


def _record_video(path: Path, progress: Progress, description: str) -> Recording:
    frames = ((frame.time, frame.pixels) for frame in read_frames(path))
    try:
        return record_eyes(progress(frames, description))
    except BrokenVideo as error:
        raise ValueError(f"{path}: {error}") from error


def _measure(frame: Pyramid, landmarks: Landmarks, matchers: Sequence[CornerMatcher]) -> _Measures:
    reading = measure_eyes(frame, landmarks, matchers)
    return _Measures(
        net_signal=net_signal(frame, landmarks),
        iris_signal=reading.signal,
        features=eye_features(reading.crops).ravel(),
        opening=np.array(reading.opening),
        contrast=np.array(reading.contrast),
    )


def _in_blinks(times: Array, measures: _Measures) -> NDArray[np.bool_]:
    """Mark the frames in which the eyes are shut or hidden, and those just before and after."""
    is_shut = np.isnan(measures.net_signal[:, 0])
    is_shut |= measures.opening < _SHUT * np.median(measures.opening)
    is_shut |= measures.contrast < _FADED * np.median(measures.contrast)
    shut_before = np.searchsorted(times[is_shut], times - _BLINK_MARGIN)
    shut_until_after = np.searchsorted(times[is_shut], times + _BLINK_MARGIN)
    return shut_until_after > shut_before


def _in_long_spells(times: Array, is_marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Keep the runs of marked frames that last too long to be blinks."""
    edges = np.flatnonzero(np.diff(is_marked, prepend=False, append=False))
    is_long = np.zeros_like(is_marked)
    for start, stop in edges.reshape(-1, 2):
        is_long[start:stop] = times[stop - 1] - times[start] > LONGEST_BLINK + 2 * _BLINK_MARGIN
    return is_long


def _covered_rows(recording: Recording, schedule: Schedule) -> Indices:
    """Return each frame's row of the schedule, or -1, if the two can belong together."""
    if (is_late := schedule.starts > recording.times[-1]).any():
        cause = f"it starts after the video ends at {recording.times[-1]:.1f}; times are in seconds"
        raise row_error(schedule.table, is_late.argmax(), cause)
    rows = schedule.rows_at(recording.times)
    if (rows < 0).all():
        raise ValueError(f"{schedule.table.attrs['path']} covers no frame of the video")
    return rows
