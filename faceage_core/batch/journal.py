"""A table that is written as its rows come, and that an interrupted run can take up again.

Beside the table lies a hidden journal in JSON Lines. Its first line has the run's settings, and
each further one says which bytes of the table hold one input's rows.
"""

import json
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from io import StringIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

from faceage_core.batch.rows import Row, row_writer
from faceage_core.io.fingerprints import fingerprint
from faceage_core.io.outputs import written_whole

_BLOCK = 2**20  # bytes
_LONGEST_NAME = 240  # bytes
_FINISHED = "finished"


class Entry(NamedTuple):
    """One input that is done."""

    path: str
    repeat: int  # how often the same path came before it
    fingerprint: int
    start: int  # of its rows in the table, in bytes
    end: int
    checksum: int  # of those bytes
    failed: bool
    tracks: list[Row]


class ResumableTable:
    """Call `take_up` to resume. Then, within `with`, `write` each input's rows and `end_input`.

    Attributes
    ----------
    entries : dict
        The entry of each input that is done, by its place among the inputs. Only a run that takes
        up earlier rows needs them.
    tracks_file : str or None
        Where the earlier run wrote its tracks.
    """

    def __init__(
        self, path: Path, columns: Sequence[str], inputs: Sequence[str], settings: dict[str, Any]
    ) -> None:
        self.entries: dict[int, Entry] = {}
        self.tracks_file: str | None = None
        self._path, self._columns, self._settings = path, columns, settings
        self._keys = list(_with_repeats(inputs))
        real = Path(os.path.realpath(path))
        self._journal_path = real.with_name(
            f".{os.fsdecode(os.fsencode(real.name)[:_LONGEST_NAME])}.resume"
        )
        with row_writer(header := StringIO(), columns, path.suffix.lower()):
            self._header = header.getvalue().encode()

    def take_up(self) -> None:
        """Keep the rows that an unbroken run would give too. Refuse if that is not certain."""
        if not self._path.exists() or not self._path.stat().st_size:
            with suppress(ValueError):  # there is nothing to keep, but the tracks may be our own
                self._read_journal()
            return
        settings, entries, is_finished = self._read_journal()
        for name in {**settings, **self._settings}:
            if settings.get(name) != self._settings.get(name):
                raise self._refusal(f"{name} differs from that of the run that wrote it")
        places = {key: place for place, key in enumerate(self._keys)}
        for entry in self._intact(entries, is_finished):
            place = places.get((entry.path, entry.repeat))
            was_mistyped = entry.failed and not os.path.lexists(entry.path)
            if place is None and not was_mistyped:
                raise self._refusal(self._why_unknown(entry.path))
            if place is None or entry.failed:
                continue
            if fingerprint(entry.path) != entry.fingerprint:
                raise self._refusal(f"{entry.path} has changed since its rows were written")
            self.entries[place] = entry

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._table = stack.enter_context(self._path.open("r+b" if self.entries else "wb"))
            self._write_journal()
            self._journal = stack.enter_context(self._journal_path.open("a", 1))
            self._table.write(self._header)
            self._start = max([len(self._header), *(each.end for each in self.entries.values())])
            self._table.truncate(self._table.seek(self._start))
            self._checksum = 0
            suffix = self._path.suffix.lower()
            self.write_row = stack.enter_context(row_writer(self, self._columns, suffix, False))
            self._stack = stack.pop_all()
        return self

    def write(self, text: str) -> None:
        data = text.encode("utf-8", "surrogateescape")
        self._table.write(data)
        self._table.flush()
        self._checksum = zlib.crc32(data, self._checksum)

    def end_input(self, place: int, failed: bool, tracks: list[Row]) -> None:
        path, repeat = self._keys[place]
        end = self._table.tell()
        entry = Entry(
            path, repeat, fingerprint(path), self._start, end, self._checksum, failed, tracks
        )
        self._journal.write(json.dumps(entry) + "\n")
        if self.entries:
            self.entries[place] = entry
        self._start, self._checksum = end, 0

    def __exit__(self, error_type: object, *_: object) -> None:
        self._stack.close()
        if error_type is None:
            self._put_in_order()
            with self._journal_path.open("a") as journal:
                journal.write(json.dumps(_FINISHED) + "\n")

    def _put_in_order(self) -> None:
        """Inputs that were tried again, or that are new, were written last."""
        ordered, end = {}, len(self._header)
        for place, entry in sorted(self.entries.items()):
            ordered[place] = entry._replace(start=end, end=end + entry.end - entry.start)
            end = ordered[place].end
        if ordered == self.entries:
            return
        with written_whole(self._path) as partial, partial.open("wb") as new:
            new.write(self._header)
            with self._path.open("rb") as old:
                for place in ordered:
                    new.writelines(_blocks(old, self.entries[place]))
        self.entries = ordered
        self._write_journal()

    def _write_journal(self) -> None:
        lines = [{"settings": self._settings, "tracks": self.tracks_file}, *self.entries.values()]
        with written_whole(self._journal_path) as partial:
            partial.write_text("".join(json.dumps(line) + "\n" for line in lines))

    def _read_journal(self) -> tuple[dict[str, Any], list[Entry], bool]:
        try:
            *whole_lines, _ = self._journal_path.read_text().split("\n")  # the last may be cut
            head, *lines = map(json.loads, whole_lines)
            entries = [Entry(*line) for line in lines if line != _FINISHED]
            self.tracks_file = head["tracks"]
            return dict(head["settings"]), entries, _FINISHED in lines
        except (OSError, ValueError, TypeError, KeyError) as error:
            cause = f"the record of its run, {self._journal_path.name}, is missing or damaged"
            raise self._refusal(cause) from error

    def _intact(self, entries: list[Entry], is_finished: bool) -> list[Entry]:
        """Return the entries whose rows the table still holds whole. It may be cut, not edited."""
        size = self._path.stat().st_size
        intact = [entry for entry in entries if entry.end <= size]
        has_grown = is_finished and size > max([len(self._header), *(each.end for each in entries)])
        first_bytes = self._header or b'{"path": '
        with self._path.open("rb") as table:
            is_edited = has_grown or not first_bytes.startswith(table.read(len(first_bytes)))
            if is_edited or any(_checksum(table, entry) != entry.checksum for entry in intact):
                raise self._refusal("it was edited after its run")
        return intact

    def _why_unknown(self, earlier: str) -> str:
        real = os.path.realpath(earlier)
        for path, _ in self._keys:
            if path != earlier and os.path.realpath(path) == real:
                return f"it names a file {earlier}, which these inputs name {path}"
        return f"it has rows of {earlier}, which is not among these inputs"

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(f"cannot resume {self._path}: {cause}. Give --overwrite to start anew")


def _with_repeats(paths: Iterable[str]) -> Iterator[tuple[str, int]]:
    seen: Counter[str] = Counter()
    for path in paths:
        yield path, seen[path]
        seen[path] += 1


def _blocks(table: BinaryIO, entry: Entry) -> Iterator[bytes]:
    table.seek(entry.start)
    for start in range(entry.start, entry.end, _BLOCK):
        yield table.read(min(_BLOCK, entry.end - start))


def _checksum(table: BinaryIO, entry: Entry) -> int:
    checksum = 0
    for block in _blocks(table, entry):
        checksum = zlib.crc32(block, checksum)
    return checksum
