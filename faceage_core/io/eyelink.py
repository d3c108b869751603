"""EyeLink `.asc` recordings as tables, read by pymovements."""

import warnings
from pathlib import Path

import pandas as pd

from faceage_core._base.extras import needs_extra
from faceage_core.io.tables import make_table

_MESSAGES = [r"TRIALID\s+(?P<trial>.*\S)", r"!V IMGLOAD\s+\S+\s+(?:\S*[/\\])?(?P<image>\S+)"]


def read_eyelink(path: Path) -> pd.DataFrame:
    """Return a row for each sample, with the mean of the eyes that were seen."""
    with needs_extra("eyelink", f"reading {path}"):
        import pymovements
    try:
        with warnings.catch_warnings(action="ignore"):  # about settings that we do not use
            samples = pymovements.gaze.from_asc(path, patterns=[*_MESSAGES]).samples
        columns = [samples[name].to_list() for name in ("time", "trial", "image", "pixel")]
    except Exception as error:  # a damaged file can fail anywhere in its parser
        raise ValueError(f"{path} is not an EyeLink recording with samples: {error}") from error
    rows = [
        [str(time), trial or "", image or "", _mean(pixel[0::2]), _mean(pixel[1::2])]
        for time, trial, image, pixel in zip(*columns, strict=True)
    ]
    # Trials may come in any order, so only a picture's name says what was seen.
    names = ["time", "trial", "stimulus" if any(columns[2]) else "image", "x", "y"]
    return make_table(path, names, rows)


def _mean(eyes: list[float | None]) -> str:
    seen = [value for value in eyes if value is not None and value == value]
    return f"{sum(seen) / len(seen):.2f}" if seen else ""
