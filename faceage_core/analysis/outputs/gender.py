"""Gender, as the two labels of the training data."""

from typing import TYPE_CHECKING, Any

from faceage_core.analysis.face import Face
from faceage_core.analysis.outputs.base import Column, Values
from faceage_core.analysis.outputs.net import NetOutput

if TYPE_CHECKING:
    from faceage_core.io.labels import Label


def score_gender(face: Face, label: "Label") -> dict[str, float]:
    """Compare a face's gender with its label's, whichever model gave it."""
    return {"gender_accuracy": float(face.gender == label.gender)} if label.gender else {}


class Gender(NetOutput):
    standard_columns = (Column("gender"), Column("gender_probability", 3))
    head = "female"

    def report(self, estimate: Any) -> Values:
        female = float(estimate)
        return {
            "gender": "female" if female >= 0.5 else "male",
            "gender_probability": max(female, 1 - female),
        }

    def score(self, face: Face, label: "Label") -> dict[str, float]:
        return score_gender(face, label)

    @classmethod
    def caption(cls, face: Face, is_brief: bool) -> str:
        gender = face.estimates.get("gender") or ""
        return gender[:1].upper() if is_brief else gender
