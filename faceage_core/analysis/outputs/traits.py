"""The labels that users' own models give, such as glasses or an expression."""

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple, Self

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
from faceage_core.analysis.outputs.gender import score_gender
from faceage_core.analysis.outputs.pose import PoseEstimate, PoseFusion, pose_estimates
from faceage_core.faces.framing import Framing
from faceage_core.io.cells import column_key
from faceage_core.io.images import Pixels

if TYPE_CHECKING:
    from faceage_core.io.labels import Label


class _LabelOutput(FaceOutput):
    framing: Framing

    def __init__(self, model: Model) -> None:
        self.framing = model.first.framing
        self._model = model
        self._name: str = model.last.label_name

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column(self._name, trait=self._name), Column(f"{self._name}_probability", 3))

    def score(self, face: Face, label: "Label") -> dict[str, float]:
        if self._name == "gender":
            return score_gender(face, label)
        truth = label.trait or label.cells.get(column_key(self._name), "").lower()
        return {"trait_accuracy": float(face.traits[self._name].lower() == truth)} if truth else {}


class SecondLabel(_LabelOutput):
    """The label that some age models give beside the age."""

    @classmethod
    def for_models(cls, models: Models) -> Self | None:
        return cls(models.age) if models.age.label_name else None

    @property
    def columns(self) -> tuple[Column, ...]:
        return super().columns[:1]

    def estimate(self, batch: FaceBatch) -> Any:
        _, labels = batch.run(self._model.ages_and_labels, self.framing)
        return labels

    def report(self, estimate: Any) -> Values:
        return {self._name: str(estimate)}

    def fusion(self) -> Fusion:
        return _Votes(self._name)


class _Votes(Fusion):
    def __init__(self, name: str) -> None:
        self._name = name
        self._votes: Counter[str] = Counter()

    def add(self, time: float, estimate: Any, weight: float) -> None:
        self._votes[str(estimate)] += 1

    def at(self, time: float) -> Values:
        return self.summary()

    def summary(self) -> Values:
        ((label, _),) = self._votes.most_common(1)
        return {self._name: label}


class _View(NamedTuple):
    """A trait model looks at a face only once its pose is known, which in video is smoothed."""

    pixels: Pixels
    pose: PoseEstimate


class Trait(_LabelOutput):
    """The label of a trait model, and its probability."""

    def __init__(self, model: Model, pose_model: Model | None) -> None:
        super().__init__(model)
        self._pose_model = pose_model

    @classmethod
    def for_models(cls, models: Models) -> Self | None:
        return cls(models.trait, models.pose) if models.trait else None

    def estimate(self, batch: FaceBatch) -> list[_View]:
        poses = pose_estimates(batch, self._pose_model)
        return list(map(_View, batch.crops(self.framing), poses, strict=True))

    def report(self, estimate: _View) -> Values:
        return self.conclude(self.evidence(estimate.pixels, estimate.pose.yaw_evidence))

    def fusion(self) -> Fusion:
        return _TraitFusion(self)

    def evidence(self, view: Pixels, yaw_density: Any) -> Any:
        densities = None if yaw_density is None else yaw_density[None]
        return self._model.last.evidence(view[None], densities)[0]

    def conclude(self, evidence: Any) -> Values:
        best, probabilities = evidence.argmax(), self._model.last.probabilities(evidence)
        label, probability = self.columns
        return {
            label.name: str(self._model.last.classes_[best]),
            probability.name: None if probabilities is None else float(probabilities[best]),
        }

    @classmethod
    def caption(cls, face: Face, is_brief: bool) -> str:
        return " ".join(face.traits.values())


class _TraitFusion(MeanFusion):
    """Every frame's evidence counts alike, as in Demirkus et al. 2012."""

    def __init__(self, trait: Trait) -> None:
        super().__init__(trait.conclude)
        self._trait, self._pose = trait, PoseFusion()

    def add(self, time: float, estimate: _View, weight: float) -> None:
        self._pose.add(time, estimate.pose, weight)
        (yaw_density, _, _), _ = self._pose.densities_at(time)
        super().add(time, self._trait.evidence(estimate.pixels, yaw_density), 1)
