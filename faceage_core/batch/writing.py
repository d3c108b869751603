"""Running a batch into its output files."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from faceage_core._base.progress import Progress, no_progress
from faceage_core.batch import pictures
from faceage_core.batch.job import Job, on_enough_processes
from faceage_core.batch.journal import ResumableTable
from faceage_core.batch.rows import SUFFIXES, Row, is_error, row_writer
from faceage_core.io.outputs import check_outputs, check_suffix, written_whole

RowSink = Callable[[Row], object]


class Destination:
    """The files that a job writes. Making one refuses, before any work, what would lose data.

    Parameters
    ----------
    job : Job
    output, tracks : Path or None
        The table of faces, and the table of tracks.
    overwrite : bool
        Whether to replace files that exist.
    resume : bool
        Whether to keep the rows that an earlier run left in `output`.
    """

    def __init__(
        self, job: Job, output: Path | None, tracks: Path | None, overwrite: bool, resume: bool
    ) -> None:
        self._job, self._output, self._tracks = job, output, tracks
        paths = [each.name for each in job.inputs]
        check_suffix(output, SUFFIXES)
        check_suffix(tracks, SUFFIXES)
        check_outputs([output, tracks], [*paths, *job.model_files.values()], overwrite=True)

        self._table = None
        if (
            output
            and output.suffix.lower() != ".json"
            and (output.is_file() or not output.exists())
        ):
            self._table = ResumableTable(
                output, job.layout.face_columns, paths, job.options.settings()
            )
        if resume and overwrite:
            raise ValueError("give only one of --resume and --overwrite")
        if resume and not self._table:
            raise ValueError("--resume needs the earlier run's -o, which is a .csv or .jsonl file")
        if resume and self._table:
            self._table.take_up()
        done = self._table.entries if self._table else {}
        self._todo = [place for place in range(len(paths)) if place not in done]
        self._refuse_losses(overwrite, resume)

    def _refuse_losses(self, overwrite: bool, resume: bool) -> None:
        inputs = [self._job.inputs[place] for place in self._todo]
        replaced = [self._output, self._tracks, *self._job.existing_pictures(inputs)]
        tracks_file = self._tracks and os.path.realpath(self._tracks)
        if self._table and resume:  # what the earlier run wrote is this run's own
            own = [self._output, self._tracks if self._table.tracks_file == tracks_file else None]
            replaced = [path for path in replaced if path and path not in own]
            replaced = [path for path in replaced if path and not pictures.is_ours(path)]
        if self._table:
            self._table.tracks_file = tracks_file or self._table.tracks_file
        check_outputs(replaced, (each.path for each in self._job.inputs), overwrite)

        missing = next((each.path for each in inputs if not os.path.lexists(each.path)), None)
        if missing and overwrite and any(path and path.is_file() for path in replaced):
            raise ValueError(f"there is no {missing}, so nothing was overwritten")

    def run(self, on_row: RowSink, on_track: RowSink, progress: Progress = no_progress) -> int:
        """Analyse what is not done, and pass on each new row. Return how many inputs had errors."""
        job, table, failures = self._job, self._table, 0
        inputs = [job.inputs[place] for place in self._todo]
        tracks: list[Row] = []
        with ExitStack() as stack:
            stack.enter_context(on_enough_processes(inputs))
            write = self._open_output(stack)
            results = stack.enter_context(closing(job.results(inputs)))
            for place in progress(self._todo, "Analysing"):
                result, failed = next(results), False
                for row in result.rows:
                    failed |= is_error(row)
                    write(row)
                    on_row(row)
                for row in result.tracks:
                    on_track(row)
                if table:
                    table.end_input(place, failed, result.tracks)
                tracks += result.tracks
                failures += failed
        if table and table.entries:
            tracks = [row for _, entry in sorted(table.entries.items()) for row in entry.tracks]
        if self._tracks:
            with _whole_table(self._tracks, job.layout.track_columns) as write:
                for row in tracks:
                    write(row)
        return failures

    def _open_output(self, stack: ExitStack) -> RowSink:
        if self._table:
            return stack.enter_context(self._table).write_row
        if self._output:
            return stack.enter_context(_whole_table(self._output, self._job.layout.face_columns))
        return lambda row: None


@contextmanager
def _whole_table(path: Path, columns: Sequence[str]) -> Iterator[RowSink]:
    with (
        written_whole(path) as partial,
        partial.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
        row_writer(file, columns, path.suffix.lower()) as write,
    ):
        yield write
