"""Label tables: a `path` and an `age` for each image, and optionally more."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from faceage_core.io.tables import Table, column_key, read_table

Point = tuple[float, float]

EYE_COLUMNS = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
OLDEST = 130
_BLANKS = ("", "na", "n/a", "nan")
_GENDERS = {
    **dict.fromkeys(["female", "f", "woman", "girl"], "female"),
    **dict.fromkeys(["male", "m", "man", "boy"], "male"),
    **dict.fromkeys([*_BLANKS, "unknown", "other", "non-binary", "nonbinary"]),
}


class GenderError(ValueError):
    """The gender column holds something that could mean either, such as 0 and 1."""


@dataclass(frozen=True, slots=True)
class Label:
    line: int
    path: Path
    age: float  # NaN where the table leaves it blank
    eyes: tuple[Point, Point] | None
    gender: str | None = None  # "female" or "male"
    subject: str | None = None
    trait: str | None = None  # in lower case
    yaw: float = math.nan

    @property
    def person(self) -> str:
        """Who it is; a row with no subject counts as someone else than every other photo."""
        return self.subject or str(self.path)


def read_labels(
    table: str | os.PathLike[str],
    *,
    eyes: bool | None = False,
    gender: bool = False,
    trait: str | None = None,
    yaw: bool | None = False,
    age: bool = True,
) -> list[Label]:
    """Read a UTF-8 table separated by commas, semicolons, tabs or bars.

    Parameters
    ----------
    table : its paths are relative to it
    eyes : True if every row must give both eye centres, None to read those that are given
    gender : read that column too, if there is one
    trait : the name of a column of classes to read, such as "expression"
    yaw : True if there must be that column, None to read it if there is
    age : False to do without that column
    """
    rows = read_table(table, ["path"])
    nothing = [None] * len(rows.lines)
    unknown = [math.nan] * len(rows.lines)
    has_yaw = yaw or (yaw is None and rows.find("yaw") is not None)
    has_eyes = eyes or (eyes is None and rows.find(*EYE_COLUMNS) is not None)
    columns = zip(
        rows.lines,
        rows.column("path"),
        rows.numbers("age", missing=_BLANKS) if age else unknown,
        _eyes(rows, required=bool(eyes)) if has_eyes else nothing,
        _genders(rows) if gender and rows.find("gender") is not None else nothing,
        nothing if rows.find("subject") is None else rows.column("subject"),
        _classes(rows, trait) if trait else nothing,
        rows.numbers("yaw", missing=_BLANKS) if has_yaw else unknown,
        strict=True,
    )
    labels = []
    for line, path, years, centres, sex, subject, kind, turn in columns:
        if not path:
            raise rows.error(line, "the path is blank")
        if years < 0 or years > OLDEST:
            raise rows.error(line, f"age is {years:g}, which is not from 0 to {OLDEST}")
        if abs(turn) > 180:
            raise rows.error(line, f"yaw is {turn:g}, which is not from -180 to 180 degrees")
        photo = rows.path.parent / path.replace("\\", "/")
        labels.append(Label(line, photo, years, centres, sex, subject or None, kind, turn))
    if age and all(math.isnan(label.age) for label in labels):
        raise ValueError(f"{table} has no row with an age")
    return labels


def has_column(table: str | os.PathLike[str], name: str) -> bool:
    return read_table(table, ["path"]).find(name) is not None


def _eyes(rows: Table, required: bool) -> list[tuple[Point, Point] | None]:
    columns = [rows.numbers(name, missing=[] if required else [""]) for name in EYE_COLUMNS]
    eyes = []
    for line, *values in zip(rows.lines, *columns, strict=True):
        blank = [name for name, value in zip(EYE_COLUMNS, values, strict=True) if math.isnan(value)]
        if 0 < len(blank) < len(EYE_COLUMNS):
            raise rows.error(line, f"{blank[0]} is blank, but the other eye columns are not")
        eyes.append(None if blank else ((values[0], values[1]), (values[2], values[3])))
    return eyes


def _classes(rows: Table, name: str) -> list[str | None]:
    if column_key(name) == "gender":
        return _genders(rows)
    return [None if cell in _BLANKS else cell for cell in map(str.lower, rows.column(name))]


def _genders(rows: Table) -> list[str | None]:
    for line, cell in zip(rows.lines, cells := rows.column("gender"), strict=True):
        if cell.lower() not in _GENDERS:
            cause = f"gender is {cell!r}; write female, male or nothing"
            raise GenderError(*rows.error(line, cause).args)
    return [_GENDERS[cell.lower()] for cell in cells]
