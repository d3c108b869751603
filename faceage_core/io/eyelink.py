"""EyeLink `.asc` recordings as tables. pymovements reads the samples, and we the messages."""

import io
import re
import warnings
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faceage_core._base.extras import needs_extra
from faceage_core.io.cells import number_text
from faceage_core.io.gaze_formats import mean_of_eyes
from faceage_core.io.lost_samples import find_lost_codes, without_codes
from faceage_core.io.sheets import decoded, read_limited
from faceage_core.io.tables import make_table

Array = NDArray[np.float64]

# A message that starts with a whole number tells of something that many milliseconds earlier.
_MESSAGE = re.compile(
    r"^MSG[ \t]+(?P<sent>\d+\.?\d*)[ \t]+(?:(?P<offset>-?\d+)[ \t]+)?(?P<text>.*)", re.MULTILINE
)
_BLOCK = re.compile(r"^(?P<edge>START|END)[ \t]+(?P<time>\d+\.?\d*)", re.MULTILINE)
# After the path may come a position, and then a size.
_PICTURE = re.compile(r"!V IMGLOAD \S+ (?P<path>.+?)(?:(?: -?[\d.]+){2}){0,2}")


class _Message(NamedTuple):
    time: float
    text: str


@dataclass
class _Trial:
    name: str
    start: float
    result: float = np.inf  # the time of its TRIAL_RESULT
    pictures: list[_Message] = field(default_factory=list)


def read_eyelink(path: Path) -> pd.DataFrame:
    """Read a recording's samples.

    Parameters
    ----------
    path : Path

    Returns
    -------
    DataFrame
        Like those of `read_table`, with each sample's `time`, `trial` and `stimulus`, and the mean
        `x` and `y` of the eyes that were seen.
    """
    with needs_extra("eyelink", f"reading {path}"):
        import pymovements
    try:
        text = decoded(read_limited(path))
        with warnings.catch_warnings(action="ignore"):  # about settings that we do not use
            samples = pymovements.gaze.from_asc(io.StringIO(text)).samples
        times = np.array(samples["time"].to_list(), float)
        pixels = np.array(samples["pixel"].to_list(), float)
    except Exception as error:  # a damaged file can fail anywhere in its parser
        raise ValueError(f"{path} is not an EyeLink recording with samples: {error}") from error
    if not len(times):
        raise ValueError(f"{path} has no rows of samples")

    eyes = [pixels[:, first : first + 2] for first in range(0, min(pixels.shape[1], 4), 2)]
    points = mean_of_eyes([without_codes(eye, find_lost_codes(eye)) for eye in eyes])
    order = times.argsort(kind="stable")
    labels = np.empty((len(times), 2), object)
    labels[order] = _trials_and_stimuli(text, times[order])
    rows = [
        [f"{time:.15g}", trial, stimulus, number_text(x), number_text(y)]
        for time, (trial, stimulus), (x, y) in zip(
            times.tolist(), labels.tolist(), points.tolist(), strict=True
        )
    ]
    # Trials may come in any order, so only a picture's name says what was seen.
    names = ["time", "trial", "stimulus" if any(labels[:, 1]) else "image", "x", "y"]
    return make_table(path, names, rows)


def _trials_and_stimuli(text: str, times: Array) -> NDArray[np.object_]:
    """Return (samples, 2) names for samples in order of time."""
    messages = sorted(
        (
            _Message(float(sent) - float(offset or 0), " ".join(words.split()))
            for sent, offset, words in _MESSAGE.findall(text)
        ),
        key=lambda message: message.time,
    )
    trials = _find_trials(messages, text, times)
    edges = np.searchsorted(times, [*(trial.start for trial in trials), np.inf])
    ends = np.minimum(edges[1:], np.searchsorted(times, [t.result for t in trials], side="right"))
    last_samples = np.where(ends > edges[:-1], times[ends - 1], -np.inf)
    _hand_out(_pictures(messages), trials, last_samples)

    labels = np.full((len(times), 2), "", object)
    for trial, first, end in zip(trials, edges[:-1], ends, strict=True):
        labels[first:end, 0] = trial.name
        # A trial's first picture names all of it, even if it is sent after the last sample.
        for number, picture in enumerate(trial.pictures):
            onset = max(first, np.searchsorted(times, picture.time)) if number else first
            labels[onset:end, 1] = picture.text
    return labels


def _find_trials(messages: list[_Message], text: str, times: Array) -> list[_Trial]:
    """Trials run from TRIALID to TRIAL_RESULT. Without those, each block of samples is one."""
    block_starts = sorted(float(time) for edge, time in _BLOCK.findall(text) if edge == "START")
    block_ends = sorted(float(time) for edge, time in _BLOCK.findall(text) if edge == "END")
    trials: list[_Trial] = []
    for time, words in messages:
        if words.startswith("TRIAL_RESULT") and trials:
            trials[-1].result = time
        elif words.startswith("TRIALID"):
            # If it is sent just after the recording starts, those first samples are its own too.
            started = bisect_right(block_starts, time)
            if started > bisect_right(block_ends, time):
                block_start = block_starts[started - 1]
                if not trials or _any_between(times, trials[-1].start, block_start):
                    time = block_start
            trials.append(_Trial(words.removeprefix("TRIALID").strip(), time))
    return trials or [_Trial("", start) for start in block_starts or [times[0]]]


def _any_between(times: Array, start: float, end: float) -> bool:
    return bool(np.searchsorted(times, start) < np.searchsorted(times, end))


def _pictures(messages: list[_Message]) -> list[_Message]:
    """Return each picture's name, with its folder only if another picture has the same name."""
    paths = [
        (time, PureWindowsPath(match["path"].strip('"')))
        for time, words in messages
        if (match := _PICTURE.fullmatch(words))
    ]
    names = Counter(path.name for path in {path for _, path in paths})
    return [
        _Message(time, path.as_posix() if names[path.name] > 1 else path.name)
        for time, path in paths
    ]


def _hand_out(pictures: list[_Message], trials: list[_Trial], last_samples: Array) -> None:
    """Give each picture to its trial.

    One that is sent between two trials belongs to the earlier, unless the recording shows that
    this experiment sends them ahead.
    """
    if not pictures:
        return
    starts = [trial.start for trial in trials]
    some_come_first = pictures[0].time < starts[0]
    none_come_last = pictures[-1].time <= last_samples.max()
    for picture in pictures:
        number = bisect_right(starts, picture.time) - 1
        if number < 0:
            number = 0
        elif some_come_first and picture.time > last_samples[number]:
            result = trials[number].result
            number += bool(picture.time > result if np.isfinite(result) else none_come_last)
        if number < len(trials):
            trials[number].pictures.append(picture)
