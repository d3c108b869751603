"""Text tables as people and eye trackers save them."""

import csv
import io
import math
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LARGEST_TABLE = 2**30  # bytes
_HEADER_SEARCH = 50  # lines, to pass a title or a tracker's preamble
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@dataclass(frozen=True, slots=True)
class Table:
    path: Path
    names: list[str]
    rows: list[list[str]]  # each as long as `names`
    lines: Sequence[int]  # of the file, for each row

    def find(self, *keys: str) -> int | None:
        """Return the place of the column with the first of these names that one has."""
        own = list(map(column_key, self.names))
        for key in map(column_key, keys):
            if own.count(key) > 1:
                raise ValueError(f"{self.path}: there are {own.count(key)} columns named {key}")
            if key in own:
                return own.index(key)
        return None

    def column(self, *keys: str) -> list[str]:
        if (place := self.find(*keys)) is None:
            raise ValueError(f"{self.path}: there is no column named {keys[0]}")
        return [row[place] for row in self.rows]

    def numbers(self, key: str, missing: Collection[str] = ()) -> list[float]:
        """Read a column with decimal points or commas. Cells in `missing` give NaN."""
        cells = self.column(key)
        values = [_number(cell) for cell in cells]
        for line, cell, value in zip(self.lines, cells, values, strict=True):
            if value != value and cell.lower() not in missing:
                raise self.error(line, f"{key} is {cell!r}, which is not a number")
        commas = [cell for cell in cells if "," in cell]
        if 0 < len(commas) < sum(map(bool, cells)) and all(map(_THOUSANDS.fullmatch, commas)):
            cause = f"{key} is {commas[0]!r}, whose comma may mark decimals or thousands"
            raise self.error(self.lines[cells.index(commas[0])], f"{cause}; use decimal points")
        return values

    def error(self, line: int, cause: str) -> ValueError:
        return ValueError(f"{self.path}: line {line}: {cause}")


def column_key(name: str) -> str:
    return "_".join(name.lower().split())


def read_table(path: str | os.PathLike[str], marks: Sequence[str]) -> Table:
    """Read UTF-8 text separated by commas, semicolons, tabs or bars.

    The header is the first line with a column named like one of the `marks`.
    """
    path = Path(path)
    if (size := path.stat().st_size) > LARGEST_TABLE:
        raise ValueError(f"{path} has {size:,} bytes, and a table may have {LARGEST_TABLE:,}")
    try:
        text = path.read_text(encoding="utf-8-sig")
        header_line, separator, names = _find_header(text, marks)
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True
        )
        rows, lines = [], []
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            if reader.line_num <= header_line or not any(cells):
                continue
            if any(cells[len(names) :]):
                raise ValueError(f"line {reader.line_num} has more cells than the header has names")
            rows.append(cells[: len(names)] + [""] * (len(names) - len(cells)))
            lines.append(reader.line_num)
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from error
    return Table(path, names, rows, lines)


def write_table(path: Path, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write CSV in which NaN is blank, and text that looks like a formula has `'` in front."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, names))
        writer.writerows(map(_cell, row) for row in rows)


def number_text(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.7g}"


def guarded(text: str) -> str:
    is_formula = text.startswith(FORMULA_STARTS) and math.isnan(_number(text))
    return f"'{text}" if is_formula else text


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, float):
        return number_text(value)
    return value


def _number(cell: str) -> float:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def _find_header(text: str, marks: Sequence[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(text.split("\n", _HEADER_SEARCH)[:_HEADER_SEARCH], start=1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if {*map(column_key, marks)} & {*map(column_key, cells)}:
                return number, separator, [cell.strip() for cell in cells]
    raise ValueError(f"there is no column named {marks[0]}")
