"""From a label table to what a model takes, with a message for every row that is left out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from faceage_core._base.progress import Progress, no_progress
from faceage_core.datasets.faces import labelled_crops, row_message
from faceage_core.faces.locate import Aligned, Finder, Locator
from faceage_core.io.labels import GenderError, Label, read_label_rows, read_labels
from faceage_core.io.outputs import AnyPath
from faceage_core.io.tables import find_column
from faceage_core.learners.roles import FirstStep, Job

# The field of `Label` that each job's models learn.
TARGETS: dict[Job, str] = {"age": "age", "dynamics": "age", "pose": "yaw", "trait": "trait"}


class Samples(NamedTuple):
    """Faces or expressions, and the row of each."""

    inputs: Any
    labels: list[Label]

    def take(self, rows: Sequence[int]) -> Samples:
        is_array = isinstance(self.inputs, np.ndarray)
        inputs = self.inputs[rows] if is_array else [self.inputs[row] for row in rows]
        return Samples(inputs, [self.labels[row] for row in rows])


@dataclass(frozen=True)
class Dataset:
    """A label table, or a folder that stands for one, and how to read it.

    Attributes
    ----------
    table : path-like
    locator : Locator
        Finds the face of a row that gives no eyes.
    frame_size : (int, int) or None
        Of the videos behind landmark tables that run from 0 to 1.
    progress : callable
        Shows the progress of long steps.
    note : callable
        Takes a message on each row that is left out.
    """

    table: AnyPath
    locator: Locator = field(default_factory=Finder)
    frame_size: tuple[int, int] | None = None
    progress: Progress = no_progress
    note: Callable[[str], object] = lambda message: None

    def labels(self, job: Job, label_name: str | None = None, to_train: bool = True) -> list[Label]:
        """Return the rows that give the job's target, and for training the model's label too."""
        needs = [TARGETS[job]]
        if label_name and to_train and job != "trait":
            needs.append("trait")
        rows = read_label_rows(self.table)
        reads_trait = "trait" in needs or (label_name and find_column(rows, label_name))
        columns: dict[str, Any] = {
            "eyes": False if isinstance(self.locator, Aligned) else None,
            "age": "age" in needs,
            "yaw": {"pose": True, "trait": None}.get(job, False),
        }
        try:
            trait = label_name if reads_trait else None
            labels = read_labels(rows, gender="age" in needs, trait=trait, **columns)
        except GenderError as error:
            if "trait" in needs and label_name == "gender":
                raise
            self.note(f"{error}. Gender is not used.")
            trait = trait if label_name != "gender" else None
            labels = read_labels(rows, trait=trait, **columns)
        for need in needs:
            labels = self._those_with(labels, need, label_name if need == "trait" else need)
        return labels

    def samples(self, labels: list[Label], first_step: FirstStep) -> Samples:
        """Read the faces or the clips that a model's first step takes."""
        if first_step.job == "dynamics":
            samples = self._expressions(labels, first_step.needs_volume)
        else:
            rows = self.progress(labels, "Reading faces")
            faces, found, faceless = labelled_crops(rows, first_step.framing, self.locator)
            for label in faceless:
                self.leave_out(label, "no face found")
            samples = Samples(faces, found)
        self.refuse_none(samples.labels)
        return samples

    def leave_out(self, label: Label, cause: object) -> None:
        self.note(f"{self.table}: {row_message(label, cause)}, so it is left out")

    def refuse_none(self, found: Sequence[Label]) -> None:
        if not found:
            raise ValueError(f"no row of {self.table} gives a face")

    def _those_with(self, labels: list[Label], need: str, column: str | None) -> list[Label]:
        blank = [label for label in labels if _is_blank(getattr(label, need))]
        if len(blank) == len(labels):
            raise ValueError(f"{self.table} has no usable row with a value for {column}")
        if blank:
            rows = f"{len(blank)} rows with no {column}, the first on line {blank[0].line}"
            self.note(f"{self.table}: leaving out {rows}")
        return [label for label in labels if not _is_blank(getattr(label, need))]

    def _expressions(self, labels: list[Label], volume: bool) -> Samples:
        from faceage_core.dynamics.sources import read_expressions

        if isinstance(self.locator, Aligned):
            raise ValueError("--aligned applies to photos, not to clips")
        if absent := [label for label in labels if not label.path.is_file()]:
            raise ValueError(f"{self.table}: {row_message(absent[0], 'there is no such file')}")
        results = read_expressions([label.path for label in labels], self.frame_size, volume)
        samples = Samples([], [])
        for label, result in zip(self.progress(labels, "Tracking clips"), results, strict=True):
            if isinstance(result, ValueError):
                self.leave_out(label, result)
            elif result.phases is None:
                self.leave_out(label, "no expression found")
            else:
                samples.inputs.append(result)
                samples.labels.append(label)
        return samples


def _is_blank(value: str | float | None) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))
