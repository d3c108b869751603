"""What our estimators declare about their part in a whole model."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core.faces.framing import Framing

# What a model is for: the age of a still face, its yaw, a trait, or age from a clip of a smile.
Job = Literal["age", "pose", "trait", "dynamics"]


class FirstStep:
    """An estimator that takes faces or clips, so that a model can start with it.

    Attributes
    ----------
    job : ClassVar[Job]
        {"age", "pose", "trait", "dynamics"} What a model that starts with it is for.
    """

    job: ClassVar[Job] = "age"

    @property
    def framing(self) -> Framing:
        """How faces must be cut out for it."""
        raise NotImplementedError

    @property
    def needs_volume(self) -> bool:
        """Whether its clips must keep the faces of all their frames."""
        return False


class GivesLabel:
    """An estimator that gives a label, such as an expression, which it calls `label_name`."""

    label_name: str


class AgeAndLabel(GivesLabel, ABC):
    """A regressor that gives a second label beside the age."""

    @abstractmethod
    def predict_both(self, X: ArrayLike) -> tuple[NDArray[np.float64], NDArray[Any]]:
        """Return the ages and the labels."""
