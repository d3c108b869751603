"""The one way in which output files are claimed and written, so that nothing is lost."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

AnyPath = str | os.PathLike[str]

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[AnyPath | None] = (), overwrite: bool = False
) -> None:
    """Refuse, before any work, outputs that cannot be written or that would destroy a file.

    Parameters
    ----------
    outputs, inputs : iterable of Path or None
        All that a job writes, and all that it reads. None stands for an option that is not given.
    overwrite : bool
        Whether an output may replace an existing file. It may never replace an input.
    """
    claimed: dict[object, Path] = {}
    for output in filter(None, outputs):
        if not output.parent.is_dir():
            raise ValueError(f"cannot write {output}: there is no folder {output.parent}")
        if output.is_dir():
            raise ValueError(f"cannot write {output}: it is a folder")
        if (identity := file_identity(output)) in claimed:
            raise ValueError(f"{claimed[identity]} and {output} are the same file")
        claimed[identity] = output

    existing = [output for output in claimed.values() if output.is_file()]
    for path in filter(None, inputs) if existing else ():
        if clash := claimed.get(file_identity(path)):
            raise ValueError(f"writing {clash} would overwrite an input")
    if existing and not overwrite:
        raise ValueError(f"{existing[0]} exists already; give --overwrite to replace it")


def check_suffix(path: Path | None, suffixes: tuple[str, ...]) -> None:
    """Refuse an output whose name asks for a format that is not among `suffixes`."""
    if path and path.suffix.lower() not in suffixes:
        *others, last = suffixes
        choice = f"{', '.join(others)} or {last}" if others else last
        raise ValueError(f"{path.name} must end in {choice}")


def file_identity(path: AnyPath) -> object:
    """Return what is equal for all spellings of a file's path, also through links."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


@contextmanager
def written_whole(path: AnyPath) -> Iterator[Path]:
    """Give a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        yield Path(path)
        return
    target = Path(os.path.realpath(path))  # a link stays a link
    partial = target.with_name(f".{os.urandom(8).hex()}.partial{Path(path).suffix}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        partial.unlink(missing_ok=True)
