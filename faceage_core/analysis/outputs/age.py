"""Age, and its interval if the model gives one."""

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from faceage_core.age.net import NetModel
from faceage_core.analysis.face import Face
from faceage_core.analysis.models import Model, Models
from faceage_core.analysis.outputs.base import (
    Column,
    FaceBatch,
    FaceOutput,
    Fusion,
    MeanFusion,
    Values,
)
from faceage_core.faces.framing import Framing

if TYPE_CHECKING:
    from faceage_core.io.labels import Label

_FASTEST_CHANGE = 4.0  # years a second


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

    def fusion(self) -> Fusion:
        return _SteadyFusion(self.report)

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


class _SteadyFusion(MeanFusion):
    """A first clear frame can move the mean by years. The frames' age then glides there."""

    _shown: tuple[float, Any] | None = None  # the last frame's time, and its age with its interval

    def at(self, time: float) -> Values:
        ages = self.mean()
        if self._shown:
            last_time, last_ages = self._shown
            step, most = ages - last_ages, _FASTEST_CHANGE * (time - last_time)
            ages = last_ages + step * most / max(np.abs(step).max(), most)
        self._shown = time, ages
        return self._report(ages)
