"""Tables as people and eye trackers save them, as DataFrames of text.

A table's index is the line of each row, and `table.attrs["path"]` is its file, so that every
message can say where the fault is. pandas is loaded only when a table is read.
"""

import csv
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from faceage_core.io.cells import column_key, guarded, number_text, parse_number
from faceage_core.io.outputs import AnyPath, written_whole

if TYPE_CHECKING:
    import pandas as pd

BLANKS = ("", "na", "n/a", "#n/a", "nan")

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")


class MissingColumn(ValueError):
    """A table lacks a column that is needed."""


def read_table(path: AnyPath, marks: Sequence[str]) -> "pd.DataFrame":
    """Read a workbook, or text separated by commas, semicolons, tabs or bars.

    Parameters
    ----------
    path : path-like
        Text may be UTF-8, UTF-16 or Windows-1252.
    marks : sequence of str
        Names of columns to expect. They tell the header from any title above it.

    Returns
    -------
    DataFrame
        Each cell's text, without spaces around it. Empty rows and a closing "Total" are left out.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "ages.csv").write_text("My faces\\nPath;Age\\na.jpg;2,5\\nTotal;2,5")
    ...     table = read_table(Path(folder, "ages.csv"), ["path"])
    >>> text_column(table, "path"), number_column(table, "age")
    (['a.jpg'], array([2.5]))
    """
    from faceage_core.io.sheets import read_sheet

    try:
        sheet = read_sheet(Path(path), set(map(column_key, marks)))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if sheet.empty:
        raise MissingColumn(f"{path}: there is no column named {marks[0]}")

    cells = np.vectorize(str.strip, otypes=[object])(sheet.to_numpy(object))
    is_filled = cells != ""
    width = np.flatnonzero(is_filled[0])[-1] + 1
    if (is_too_wide := is_filled[:, width:].any(axis=1)).any():
        line = sheet.index[is_too_wide][0]
        raise ValueError(f"{path}: line {line} has more cells than the header has names")

    rows = np.flatnonzero(is_filled.any(axis=1))[1:]
    if len(rows) and _ends_in_total(cells, rows):
        rows = rows[:-1]
    return make_table(path, cells[0, :width], cells[rows, :width], sheet.index[rows])


def make_table(
    path: AnyPath, names: Iterable[str], rows: Any, lines: Iterable[int] | None = None
) -> "pd.DataFrame":
    """Make a table like those of `read_table`.

    Parameters
    ----------
    path : path-like
        Where the rows came from.
    names : iterable of str
    rows : array-like of str, shape (rows, names)
    lines : iterable of int, optional
        Each row's line. By default the rows count from 1.

    Returns
    -------
    DataFrame
    """
    import pandas as pd

    index = range(1, len(rows) + 1) if lines is None else lines
    table = pd.DataFrame(rows, pd.Index(index), list(names), dtype=object)
    table.attrs["path"] = Path(path)
    return table


def find_column(table: "pd.DataFrame", *names: str) -> str | None:
    """Look for a column, whatever its case and spacing.

    Parameters
    ----------
    table : DataFrame
    *names : str
        In order of preference.

    Returns
    -------
    str or None
        The table's own spelling of the first name that it has.
    """
    keys = [column_key(name) for name in table.columns]
    for key in map(column_key, names):
        if keys.count(key) > 1:
            raise ValueError(
                f"{table.attrs['path']}: there are {keys.count(key)} columns named {key}"
            )
        if key in keys:
            return str(table.columns[keys.index(key)])
    return None


def required_column(table: "pd.DataFrame", *names: str) -> str:
    """Like `find_column`, but refuse a table that has none of the names.

    Parameters
    ----------
    table : DataFrame
    *names : str

    Returns
    -------
    str
    """
    found = find_column(table, *names)
    if found is None:
        raise MissingColumn(f"{table.attrs['path']}: there is no column named {names[0]}")
    return found


def text_column(table: "pd.DataFrame", *names: str) -> list[str]:
    """Read the cells of a `required_column`.

    Parameters
    ----------
    table : DataFrame
    *names : str

    Returns
    -------
    list of str
        With accents composed, so that equal text is equal.
    """
    cells = table[required_column(table, *names)].tolist()
    return [unicodedata.normalize("NFC", cell) for cell in cells]


def number_column(
    table: "pd.DataFrame", name: str, missing: Collection[str] = ()
) -> NDArray[np.float64]:
    """Read the `numbers` of a `required_column`.

    Parameters
    ----------
    table : DataFrame
    name : str
    missing : collection of str

    Returns
    -------
    ndarray, shape (rows,)
    """
    return numbers(table[[required_column(table, name)]], missing)[:, 0]


def numbers(table: "pd.DataFrame", missing: Collection[str] = ()) -> NDArray[np.float64]:
    """Read all cells as numbers with decimal points or commas.

    Parameters
    ----------
    table : DataFrame
    missing : collection of str
        What may stand for no number, in lower case. Any other text is refused.

    Returns
    -------
    ndarray, shape (rows, columns)
        NaN where a cell is missing.
    """
    values = np.empty(table.shape)
    for place, cells in enumerate(table.to_numpy(object).T.tolist()):
        name = table.columns[place]
        values[:, place] = [parse_number(cell) for cell in cells]
        for row in np.flatnonzero(np.isnan(values[:, place])):
            if cells[row].lower() not in missing:
                raise row_error(table, row, f"{name} is {cells[row]!r}, which is not a number")
        if doubtful := _may_mark_thousands(cells, values[:, place]):
            cause = f"{name} is {doubtful!r}, which may have decimals or thousands"
            raise row_error(table, cells.index(doubtful), f"{cause}; use only decimal points")
    return values


def row_error(table: "pd.DataFrame", row: int | np.integer[Any], cause: str) -> ValueError:
    """Make an error that names the file and the line.

    Parameters
    ----------
    table : DataFrame
    row : int
        The row's position, from 0.
    cause : str

    Returns
    -------
    ValueError
    """
    return ValueError(f"{table.attrs['path']}: line {table.index[int(row)]}: {cause}")


def write_table(path: AnyPath, names: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write CSV, whole or not at all.

    Parameters
    ----------
    path : path-like
    names : iterable of str
    rows : iterable of iterables
        NaN is written as a blank, and text that looks like a formula gets `'` in front.
    """
    with table_writer(path, names) as write:
        for row in rows:
            write(row)


@contextmanager
def table_writer(
    path: AnyPath, names: Iterable[str]
) -> Iterator[Callable[[Iterable[Any]], object]]:
    """Like `write_table`, but give a function that takes the rows one by one."""
    with (
        written_whole(path) as partial,
        partial.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_cell, names))
        yield lambda row: writer.writerow(map(_cell, row))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, float):
        return number_text(value)
    return value


def _ends_in_total(cells: NDArray[np.object_], rows: NDArray[np.intp]) -> bool:
    """Tell a spreadsheet's last row of sums from rows of something that is named Total."""
    place = np.flatnonzero(cells[rows[-1]] != "")[0]
    word = cells[rows[-1], place]
    return bool(_TOTAL.fullmatch(word)) and word not in cells[rows[:-1], place]


def _may_mark_thousands(cells: list[str], values: NDArray[np.float64]) -> str | None:
    """Return a cell such as 1,204 or 1.204, unless the rest of its column settles what it means."""
    with_comma = [cell for cell in cells if "," in cell]
    if not with_comma or len(with_comma) == np.isfinite(values).sum():
        return None
    if all(map(_THOUSANDS.fullmatch, with_comma)):
        return with_comma[0]
    return next((cell for cell in cells if "." in cell and _THOUSANDS.fullmatch(cell)), None)
