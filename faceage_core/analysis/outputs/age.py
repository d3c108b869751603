"""Age, and its interval if the model gives one."""

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from faceage_core.age.net import NetModel
from faceage_core.analysis.face import Face
from faceage_core.analysis.models import Model, Models
from faceage_core.analysis.outputs.base import Column, FaceBatch, FaceOutput
from faceage_core.faces.framing import Framing

if TYPE_CHECKING:
    from faceage_core.io.labels import Label


class Age(FaceOutput):
    standard_columns = (Column("age"), Column("age_low"), Column("age_high"))
    framing: Framing

    def __init__(self, model: Model) -> None:
        self.framing = model.first.framing
        self._model = model
        self._has_interval = isinstance(model.estimator, NetModel)

    @classmethod
    def for_models(cls, models: Models) -> Self:
        return cls(models.age)

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.standard_columns if self._has_interval else self.standard_columns[:1]

    def estimate(self, batch: FaceBatch) -> Any:
        if not self._has_interval:
            ages, _ = batch.run(self._model.ages_and_labels, self.framing)
            return np.asarray(ages, float)
        estimates = batch.run(self._model.estimator.estimate, self.framing)
        return np.column_stack([estimates.ages, estimates.lows, estimates.highs])

    def score(self, face: Face, label: "Label") -> dict[str, float]:
        measures = {"mae": abs(face.age - label.age), "bias": face.age - label.age}
        if self._has_interval:
            measures["coverage"] = float(face.age_low <= label.age <= face.age_high)
            measures["width"] = face.age_high - face.age_low
        return measures

    @classmethod
    def caption(cls, face: Face, is_brief: bool) -> str:
        if face.estimates.get("age") is None:
            return ""
        if is_brief or face.age_low is None:
            return f"{face.age:.0f}"
        return f"{face.age:.0f} ({math.floor(face.age_low)}-{math.ceil(face.age_high)})"
