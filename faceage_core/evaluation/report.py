"""All that `faceage evaluate` measures."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from faceage_core.analysis.models import Model, ModelSource, open_model
from faceage_core.datasets.samples import Dataset
from faceage_core.evaluation.intervals import mean_measures
from faceage_core.evaluation.metrics import age_errors
from faceage_core.evaluation.scores import Scored, score_photos, score_samples
from faceage_core.io.cells import column_key, parse_number
from faceage_core.io.fingerprints import fingerprint
from faceage_core.io.labels import Label
from faceage_core.storage.files import training_fingerprints

_MOST_VALUES = 20  # of a column of numbers, past which it is cut into ranges
_RANGES = 5


@dataclass(frozen=True)
class Evaluation:
    """A model's results on a label table.

    Attributes
    ----------
    model : Model
    scored : list of Scored
        Of each row that gave a face.
    missed : int
        The rows that gave none.
    trained_on : int
        The rows whose file the model learned from.
    """

    model: Model
    scored: list[Scored]
    missed: int
    trained_on: int

    def measures(self) -> dict[str, Any]:
        """Return the report of `faceage evaluate --json`."""
        report: dict[str, Any] = {"n": len(self.scored), "missed": self.missed}
        report |= {"trained_on": self.trained_on} | mean_measures(self.scored)
        if "mae" in report:
            report |= asdict(age_errors(*self.ages()))
        if "gender_accuracy" in report:
            report["genders"] = self._genders()
        if "trait_accuracy" in report:
            report["trait"] = self.model.label_name
        if self.model.first.job == "trait":
            report |= self._whole_people()
        return report

    def ages(self) -> tuple[list[float], list[float]]:
        """Return the true ages and the estimates."""
        return [each.label.age for each in self.scored], [
            each.estimates["age"] for each in self.scored
        ]

    def by(self, column: str) -> list[dict[str, Any]]:
        """Return `value`, `n` and the measures with their intervals for each value of a column."""
        cells = [_cell(each.label, column) for each in self.scored]
        groups = defaultdict(list)
        for value, each in zip(_in_ranges(cells), self.scored, strict=True):
            groups[value].append(each)
        return [
            {"value": value, "n": len(groups[value]), **mean_measures(groups[value])}
            for value in sorted(groups, key=_numbers_first)
        ]

    def predictions(self) -> pd.DataFrame:
        """Return a row for each scored image: its own columns, `predicted_` ones, and `error`."""
        rows = []
        for label, estimates, measures, *_ in self.scored:
            row: dict[str, Any] = {"path": str(label.path), **label.cells}
            row |= {f"predicted_{name}": value for name, value in estimates.items()}
            if "bias" in measures:
                row["error"] = measures["bias"]
            rows.append(row)
        return pd.DataFrame(rows)

    def _genders(self) -> list[dict[str, Any]]:
        genders = []
        for gender in ("female", "male"):
            if own := [each for each in self.scored if each.label.gender == gender]:
                means = mean_measures(own)
                accuracy, mae = means["gender_accuracy"], means["mae"]
                genders.append({"gender": gender, "n": len(own), "accuracy": accuracy, "mae": mae})
        return genders

    def _whole_people(self) -> dict[str, Any]:
        """Judge all of a person's faces together; or if their trait changes, those with each."""
        totals: dict[tuple[str, str | None], Any] = defaultdict(int)
        for each in self.scored:
            totals[each.label.person, each.label.trait] += each.evidence
        classes = np.char.lower(self.model.last.classes_.astype(str))
        hits = defaultdict(list)
        for (person, trait), total in totals.items():
            hits[person].append(classes[total.argmax()] == trait)
        accuracy = np.mean([np.mean(own) for own in hits.values()])
        return {"people": len(hits), "person_accuracy": float(accuracy)}


def labels_to_score(model: Model, dataset: Dataset) -> list[Label]:
    return dataset.labels(model.first.job, model.label_name, to_train=False)


def evaluate_model(
    source: ModelSource, dataset: Dataset, labels: list[Label] | None = None
) -> Evaluation:
    """Score a model on a table's rows, by default on all that give its target."""
    model = open_model(source)
    labels = labels or labels_to_score(model, dataset)
    if model.first.job == "age":
        scored = score_photos(model, dataset, labels)
    else:
        scored = score_samples(model, dataset.samples(labels, model.first))
    learned = training_fingerprints(model.path) if model.path else set()
    trained_on = sum(fingerprint(each.label.path) in learned for each in scored) if learned else 0
    if trained_on:
        dataset.note(
            f"The model was trained on {trained_on:,} of these {len(scored):,} files, so its errors"
            " here are smaller than on new faces."
        )
    return Evaluation(model, scored, len(labels) - len(scored), trained_on)


def check_column(labels: list[Label], column: str) -> None:
    if column_key(column) not in labels[0].cells:
        raise ValueError(f"there is no column named {column}, only {', '.join(labels[0].cells)}")


def _cell(label: Label, column: str) -> str:
    text = label.cells[column_key(column)]
    return (label.gender or text) if column_key(column) == "gender" else text


def _in_ranges(cells: list[str]) -> list[str]:
    """Put many different numbers into a few ranges with about as many rows each."""
    values = np.array([parse_number(cell) for cell in cells])
    is_number = ~np.isnan(values)
    if len(set(cells)) <= _MOST_VALUES or is_number.sum() < sum(map(bool, cells)):
        return cells
    ranges = pd.qcut(values, _RANGES, labels=False, duplicates="drop")
    names = {
        each: f"{values[ranges == each].min():g} to {values[ranges == each].max():g}"
        for each in set(ranges[is_number])
    }
    return [names.get(each, "") for each in ranges]


def _numbers_first(value: str) -> tuple[float, str]:
    number = parse_number(value.partition(" to ")[0])
    return (np.inf if np.isnan(number) else number), value
