"""From a webcam video to an uncalibrated gaze signal."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.tracking import follow_face
from faceage_core.gaze.corners import CornerMatcher
from faceage_core.gaze.eyes import eye_features, measure_eyes
from faceage_core.gaze.initial import EyeManifold, EyeTemplates
from faceage_core.gaze.trials import Array
from faceage_core.io.cells import number_text
from faceage_core.io.gaze_tables import Gaze
from faceage_core.io.images import Pixels
from faceage_core.io.schedules import Schedule
from faceage_core.io.tables import make_table, number_column, row_error, text_column

_SHUT, _FADED = 0.6, 0.4  # of the usual opening, and of the iris's usual contrast
_BLINK_MARGIN = 0.08  # seconds, for the lids' way down and up
_SETTLING = 0.3  # of a target's time, in which the eyes are still on their way


@dataclass(frozen=True, slots=True)
class Recording:
    """A row for each frame. `signal` and `features` are NaN unless its state is "open"."""

    times: Array
    states: NDArray[np.str_]  # "open", "blink" or "no face"
    signal: Array  # (frames, 2), from the irises
    features: Array  # (frames, 30), of both eyes


def record_eyes(frames: Iterable[tuple[float, Pixels]]) -> Recording:
    """Take each frame's time in seconds and its RGB pixels."""
    rows, matchers = [], [CornerMatcher(), CornerMatcher()]
    for time, frame, landmarks in follow_face(frames):
        rows.append(row := np.full(35, np.nan))
        row[0] = time
        if landmarks:
            eyes = measure_eyes(frame, landmarks, matchers)
            row[1:] = eyes.opening, eyes.contrast, *eyes.signal, *eye_features(eyes.crops).ravel()
    table = np.array(rows).reshape(-1, 35)
    times, seen = table[:, 0], np.isfinite(table[:, 1])
    if not seen.any():
        raise ValueError("no frame of the video shows a face")
    shut = (table[:, 1:3] < np.median(table[seen, 1:3], axis=0) * (_SHUT, _FADED)).any(axis=1)
    after, before = (np.searchsorted(times[shut], times + side * _BLINK_MARGIN) for side in (1, -1))
    states = np.select([~seen, after > before], ["no face", "blink"], "open")
    table[states != "open", 1:] = np.nan
    return Recording(times, states, table[:, 3:5], table[:, 5:])


def signal_by_template(
    recording: Recording,
    estimator: EyeTemplates | EyeManifold,
    template: Recording,
    targets: Schedule,
) -> Array:
    """Return the signal from eye features, given someone who looked at each `x` and `y`."""
    points = np.column_stack([number_column(targets.table, axis) for axis in "xy"])
    rows = covered_rows(template, targets)
    settled = template.times > (targets.starts + _SETTLING * (targets.ends - targets.starts))[rows]
    used = (rows >= 0) & settled & (template.states == "open")
    estimator.fit(template.features[used], points[rows[used]])
    signal, is_open = np.full_like(recording.signal, np.nan), recording.states == "open"
    signal[is_open] = estimator.predict(recording.features[is_open])
    return signal


def as_gaze(recording: Recording, signal: Array, schedule: Schedule, subject: str) -> Gaze:
    """Return the frames in which a stimulus was shown."""
    names, rows = text_column(schedule.table, "stimulus"), covered_rows(recording, schedule)
    frames = np.flatnonzero(rows >= 0)
    cells = [
        [names[rows[at]], subject, str(at), f"{recording.times[at]:.3f}", str(recording.states[at])]
        + [number_text(value) for value in signal[at]]
        for at in frames
    ]
    columns = ["stimulus", "subject", "frame", "time", "eyes", "x", "y"]
    table = make_table(subject, columns, cells, frames.tolist())
    return Gaze(
        text_column(table, "stimulus"), text_column(table, "subject"), signal[frames], [table]
    )


def covered_rows(recording: Recording, schedule: Schedule) -> NDArray[np.intp]:
    """Return each frame's row of the schedule, or -1, if the two can belong together."""
    if (late := schedule.starts > recording.times[-1]).any():
        cause = f"it starts after the video ends at {recording.times[-1]:.1f}; times are in seconds"
        raise row_error(schedule.table, late.argmax(), cause)
    rows = schedule.rows_at(recording.times)
    if (rows < 0).all():
        raise ValueError(f"{schedule.table.attrs['path']} covers no frame of the video")
    return rows
