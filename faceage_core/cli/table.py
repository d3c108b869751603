"""The table that `analyze` prints for people to read."""

import math
from collections.abc import Callable
from typing import Any

import click

from faceage_core.io.results import COLUMNS, TRACK_COLUMNS

_USUAL = {*COLUMNS, *TRACK_COLUMNS}
_LINE = "{:>5}  {:>7}  {:<11} {:>4} {:>5} {:>4}  {:>19}  {}"


def printed_table(has_videos: bool) -> Callable[[dict[str, Any]], None]:
    """Print the heading, and return a function that prints one row at once."""
    print(
        _LINE.format(
            "age",
            "90%",
            "gender",
            "yaw",
            "pitch",
            "roll",
            "box or track" if has_videos else "box",
            "path",
        )
    )
    return _print_row


def _print_row(row: dict[str, Any]) -> None:
    path = click.format_filename(row["path"])
    if "age" not in row:
        print(_LINE.format("-", *[""] * 6, f"{path}  ({row['status']})"), flush=True)
        return
    interval, gender = "", row.get("gender", "")
    if "age_low" in row:
        interval = f"{math.floor(row['age_low'])}-{math.ceil(row['age_high'])}"
    if "gender_probability" in row:
        gender = f"{gender:<6} {min(row['gender_probability'], 0.99):.0%}"
    angles = (round(row[name]) if name in row else "" for name in ("yaw", "pitch", "roll"))
    if "frames" in row:
        box = "#{track} {start:.1f}-{end:.1f} s".format_map(row)
    else:
        box = "{width:.0f}x{height:.0f} at {x:.0f},{y:.0f}".format_map(row)
    traits = "".join(f"  {name}: {each}" for name, each in row.items() if name not in _USUAL)
    print(_LINE.format(row["age"], interval, gender, *angles, box, path + traits), flush=True)
