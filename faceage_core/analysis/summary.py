"""The ages and genders of all the people in a table of faces."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from faceage_core.age.bands import DECADES, group_names
from faceage_core.age.net import COVERAGE
from faceage_core.io.tables import BLANKS, find_column, number_column, read_table, text_column

_Z = float(ndtri(0.5 + COVERAGE / 2))  # deviations from the middle to an end of an interval
_NUMBERS = ("track", "age", "age_low", "age_high", "gender_probability")
_TEXTS = ("path", "gender")


def summarize(
    table: pd.DataFrame | str | os.PathLike[str], starts: Sequence[int] = DECADES
) -> dict[str, Any]:
    """Count the people in a table of faces by age and by gender.

    A face in a photo counts once, and so does a whole track in a video. Each is spread over the
    age bands by its interval, and over the genders by its probability.

    Parameters
    ----------
    table : DataFrame or path-like
        From `analyze_files`, or a file from `faceage analyze` with `-o` or `--tracks`.
    starts : sequence of int
        The first age of each band, from 0 up.

    Returns
    -------
    dict
        Ready for `json.dumps`. `people` is the sum of `photo_faces` and `tracks`. `mean_age` has
        the 90% interval `mean_age_low` to `mean_age_high`. `ages` has a `band`, and `genders` a
        `gender`, each with its `count`, its `share`, and that share's 90% interval `low` to `high`.

    Examples
    --------
    >>> frames = {"path": "clip.mp4", "track": [0, 0, 0, 1], "age": [25, 25, 25, 45]}
    >>> summary = summarize(pd.DataFrame(frames))
    >>> summary["people"], summary["mean_age"]
    (2, 35.0)
    """
    if not len(starts) or starts[0] != 0 or (np.diff(starts) <= 0).any():
        raise ValueError(f"the bands' first ages must rise from 0, but are {list(starts)}")
    people = _people(table if isinstance(table, pd.DataFrame) else _read(table))
    ages = people["age"].to_numpy(float)
    lows = people["age_low"].fillna(people["age"]).to_numpy(float)
    highs = people["age_high"].fillna(people["age"]).to_numpy(float)
    margin = float(np.linalg.norm(highs - lows) / 2 / len(ages))
    tracks = int(people["track"].notna().sum())

    in_bands = _band_chances(ages, lows, highs, starts)
    bands = zip(group_names(starts), in_bands.T, strict=True)
    return {
        "people": len(people),
        "photo_faces": len(people) - tracks,
        "tracks": tracks,
        "mean_age": float(ages.mean()),
        "mean_age_low": float(ages.mean() - margin),
        "mean_age_high": float(ages.mean() + margin),
        "ages": [{"band": name, **_share(chances)} for name, chances in bands],
        "genders": [
            {"gender": name, **_share(own)} for name, own in _gender_chances(people).items()
        ],
    }


def _read(path: str | os.PathLike[str]) -> pd.DataFrame:
    suffix = os.path.splitext(path)[1].lower()
    if suffix in (".json", ".jsonl"):
        with open(path, encoding="utf-8") as file:
            return pd.read_json(file, lines=suffix == ".jsonl", dtype=False)
    cells = read_table(path, ["age", "path"])
    columns: dict[str, Any] = {}
    for name in filter(lambda name: find_column(cells, name), (*_NUMBERS, *_TEXTS)):
        is_number = name in _NUMBERS
        columns[name] = (
            number_column(cells, name, BLANKS) if is_number else text_column(cells, name)
        )
    return pd.DataFrame(columns)


def _people(faces: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each face in a photo, and each track's last, which rests on all of it."""
    if "age" not in faces:
        raise ValueError("the table has no column named age; `faceage analyze -o` writes one")
    faces = faces.reindex(columns=[*_NUMBERS, *_TEXTS]).astype(dict.fromkeys(_NUMBERS, float))
    faces = faces[faces["age"].notna()]
    if faces.empty:
        raise ValueError("the table holds no face")
    return faces[faces["track"].isna() | ~faces.duplicated(["path", "track"], keep="last")]


def _band_chances(
    ages: NDArray[Any], lows: NDArray[Any], highs: NDArray[Any], starts: Sequence[int]
) -> NDArray[np.float64]:
    """Return (people, bands). Each side of an age is half a normal curve that fits its interval."""
    offsets = np.array(starts[1:]) - 0.5 - ages[:, None]  # an estimate of 29.6 is a person of 30
    reaches = np.where(offsets < 0, (ages - lows)[:, None], (highs - ages)[:, None])
    younger = ndtr(_Z * offsets / reaches.clip(1e-9))
    return np.asarray(np.diff(younger, axis=1, prepend=0, append=1))


def _gender_chances(people: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    people = people.assign(gender=people["gender"].astype(str).str.lower())
    known = people[people["gender"].isin(["female", "male"])]
    if known.empty:
        return {}
    sureness = known["gender_probability"].fillna(1).to_numpy(float)
    female = np.where(known["gender"] == "female", sureness, 1 - sureness)
    return {"female": female, "male": 1 - female}


def _share(chances: NDArray[np.float64]) -> dict[str, float]:
    """Sum up each person's chance of being in a group, taking their errors as independent."""
    share = float(chances.mean())
    margin = _Z * float(np.sqrt(np.sum(chances * (1 - chances)))) / len(chances)
    return {
        "count": float(chances.sum()),
        "share": share,
        "low": max(share - margin, 0.0),
        "high": min(share + margin, 1.0),
    }
