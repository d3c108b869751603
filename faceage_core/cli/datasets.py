"""From the options of the commands that read label tables to a `Dataset`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from faceage_core.cli.common import note, progress_bar
from faceage_core.datasets.samples import Dataset
from faceage_core.faces.locate import choose_locator
from faceage_core.io.labels import Label


def open_dataset(table: Path, frame_size: tuple[int, int] | None = None, **finding: Any) -> Dataset:
    return Dataset(table, choose_locator(**finding), frame_size, progress_bar, note)


def files_read(table: Path, labels: Iterable[Label], finding: dict[str, Any]) -> list[Path | None]:
    return [table, finding["detector"], *(label.path for label in labels)]
