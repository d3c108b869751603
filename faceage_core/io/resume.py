"""Taking up a table of results that an interrupted run left."""

import csv
import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from faceage_core.io.results import Row, result_suffix


class Earlier(NamedTuple):
    size: int  # in bytes, of the rows to keep
    failed: dict[Path, bool]  # for each input that is done


def earlier_rows(
    table: Path, columns: Sequence[str], done: Collection[Path] | None = None
) -> Earlier:
    """Find the rows to keep: those of the inputs that are `done`, or else of all but the last.

    The last input's rows may be cut short, so it is done again.
    """
    if not table.exists():
        return Earlier(0, {})
    failed: dict[Path, bool] = {}
    size, last = 0, None
    with table.open("rb") as file:
        try:
            for start, end, row in _rows(file, list(columns), result_suffix(table) == ".csv"):
                path = Path(row["path"])
                if done is not None and path not in done:
                    return Earlier(start, failed)
                if done is not None or path != last:
                    size, last = start if done is None else end, path
                failed[path] = row.get("status", "").startswith("error")
        except (ValueError, TypeError, csv.Error) as error:
            raise ValueError(
                f"{table} is not what this command writes, so it cannot resume"
            ) from error
    if done is None and last is not None:
        del failed[last]
    return Earlier(size, failed)


def _rows(file: BinaryIO, columns: list[str], is_csv: bool) -> Iterator[tuple[int, int, Row]]:
    """Yield each whole row with its first byte and the one after its last."""
    lines = (
        line.decode("utf-8", "surrogateescape")
        for line in iter(file.readline, b"")
        if line.endswith(b"\n")
    )
    if is_csv:
        reader = csv.reader(lines)
        if next(reader, columns) != columns:
            raise ValueError("it has other columns")
        rows = (dict(zip(columns, cells, strict=False)) for cells in reader)
    else:
        rows = (dict(json.loads(line)) for line in lines)
    start = file.tell()
    for row in rows:
        if is_csv and len(row) == 1 and row["path"].endswith("\n"):
            return  # it was cut inside a name with a line break
        if list(row) != columns:
            raise ValueError("a row has other columns")
        yield start, file.tell(), row
        start = file.tell()
