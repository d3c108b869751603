"""Label tables: a `path` and an `age` for each image, and optionally its eye centres."""

import csv
import io
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Point = tuple[float, float]

EYE_COLUMNS = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
OLDEST = 130
_HEADER_SEARCH = 20  # lines, to pass a title


@dataclass(frozen=True, slots=True)
class Label:
    line: int
    path: Path
    age: float  # NaN where the table leaves it blank
    eyes: tuple[Point, Point] | None


def read_labels(table: str | os.PathLike[str], *, eyes: bool = False) -> list[Label]:
    """Read a UTF-8 table separated by commas, semicolons, tabs or bars.

    Paths are relative to the table. With `eyes`, every row must give both eye centres.
    """
    table = Path(table)
    try:
        text = table.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{table} is not UTF-8 text; save it as CSV UTF-8") from error
    try:
        labels = [_label(table, line, row) for line, row in _rows(text, eyes)]
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{table}: {error}") from error
    if all(math.isnan(label.age) for label in labels):
        raise ValueError(f"{table} has no row with an age")
    return labels


def _rows(text: str, eyes: bool) -> Iterator[tuple[int, dict[str, str]]]:
    header_line, separator, names = _find_header(text)
    wanted = ("path", "age", *(EYE_COLUMNS if eyes else ()))
    for name in wanted:
        if names.count(name) > 1:
            raise ValueError(f"there are {names.count(name)} columns named {name}")
        if name not in names:
            hint = " to align the faces by; are they aligned already?" * (name in EYE_COLUMNS)
            raise ValueError(f"there is no column named {name}{hint}")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    for raw_cells in reader:
        cells = [cell.strip() for cell in raw_cells]
        if reader.line_num <= header_line or not any(cells):
            continue
        if any(cells[len(names) :]):
            raise ValueError(f"line {reader.line_num} has more cells than the header has names")
        row = dict(zip(names, cells, strict=False))
        yield reader.line_num, {name: row.get(name, "") for name in wanted}


def _find_header(text: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(text.split("\n", _HEADER_SEARCH)[:_HEADER_SEARCH], start=1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = ["_".join(cell.lower().split()) for cell in cells]
            if "path" in names:
                return number, separator, names
    raise ValueError("there is no column named path")


def _label(table: Path, line: int, row: dict[str, str]) -> Label:
    def number(column: str) -> float:
        try:
            value = float(row[column].replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"line {line}: {column} is {row[column]!r}, which is not a number")
        return value

    if not row["path"]:
        raise ValueError(f"line {line}: the path is blank")
    age = number("age") if row["age"] else math.nan
    if age < 0 or age > OLDEST:
        raise ValueError(f"line {line}: age is {row['age']}, which is not from 0 to {OLDEST}")
    eyes = None
    if EYE_COLUMNS[0] in row:
        left_x, left_y, right_x, right_y = map(number, EYE_COLUMNS)
        eyes = (left_x, left_y), (right_x, right_y)
    return Label(line, table.parent / row["path"].replace("\\", "/"), age, eyes)
