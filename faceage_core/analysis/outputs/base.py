"""What an output of the analysis declares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from faceage_core.analysis.face import Face
from faceage_core.analysis.models import Models
from faceage_core.faces.crops import CutFace
from faceage_core.faces.framing import Framing
from faceage_core.io.images import Pixels

if TYPE_CHECKING:
    from PIL import ImageDraw

    from faceage_core.io.labels import Label

Values = dict[str, Any]  # by the name of their column

MARK_COLOUR = "#3ddc84"


class Column(NamedTuple):
    """A column of the tables, and the decimals that its numbers are rounded to."""

    name: str
    decimals: int = 1
    trait: str | None = None  # its name in `Face.traits`, if it holds the label of a user's model


class FaceBatch:
    """Faces whose estimates are made together."""

    def __init__(self, faces: Sequence[CutFace]) -> None:
        self.located = [face.located for face in faces]
        self._faces = faces
        self._results: dict[Callable[..., Any], Any] = {}

    def __len__(self) -> int:
        return len(self._faces)

    def crops(self, framing: Framing) -> Pixels:
        """Return all the faces' crops in a framing that an output declared."""
        return np.array([face.crops[framing] for face in self._faces])

    def run[Result](self, method: Callable[[Pixels], Result], framing: Framing) -> Result:
        """Call a model's method on the crops, once for all the outputs that ask."""
        if method not in self._results:
            self._results[method] = method(self.crops(framing))
        result: Result = self._results[method]
        return result


class Fusion(ABC):
    """Adds up one output's estimates over one track, in constant memory."""

    @abstractmethod
    def add(self, time: float, estimate: Any, weight: float) -> None:
        """Take a frame's estimate. The weight says how clearly the frame shows the face."""

    @abstractmethod
    def at(self, time: float) -> Values:
        """Return the values in a frame, also if the face is hidden there. Times never go back."""

    @abstractmethod
    def summary(self) -> Values:
        """Return the values of the whole track."""

    def tallies(self) -> Values:
        """Return what a track has and a face has not, by the names of `Track`'s attributes."""
        return {}


class FaceOutput(ABC):
    """Something that the analysis says of each face.

    Photos, video, tables, drawing and `evaluate` all loop over the list in `outputs.OUTPUTS`.

    Attributes
    ----------
    standard_columns : tuple of Column
        Those that every table has, also where they stay empty.
    framing : Framing or None
        The crop that `estimate` needs, if any.
    """

    standard_columns: ClassVar[tuple[Column, ...]] = ()
    framing: Framing | None = None

    @classmethod
    def for_models(cls, models: Models) -> Self | None:
        """Return the output, or None if the models cannot give it."""
        return cls()

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that `report` fills."""
        return self.standard_columns

    @abstractmethod
    def estimate(self, batch: FaceBatch) -> Any:
        """Return a sequence with an estimate for each face; by default, a row of numbers."""

    def report(self, estimate: Any) -> Values:
        """Return the values that one estimate, or a mean of several, stands for."""
        names = [column.name for column in self.columns]
        return dict(zip(names, np.ravel(estimate).tolist(), strict=True))

    def fusion(self) -> Fusion:
        """Return what adds up the estimates of a new track; by default, their weighted mean."""
        return MeanFusion(self.report)

    def score(self, face: Face, label: "Label") -> Mapping[str, float]:
        """Compare a face with its label. `evaluate` gives the mean of each measure."""
        return {}

    @classmethod
    def caption(cls, face: Face, is_brief: bool) -> str:
        """Return its part of the text on an annotated copy, where a small face has little room."""
        return ""

    @classmethod
    def draw(cls, pen: "ImageDraw.ImageDraw", face: Face, line_width: int) -> None:
        """Add its marks to an annotated copy."""
        return


class MeanFusion(Fusion):
    """For what stays the same, such as age: every frame gets the mean of all so far."""

    def __init__(self, report: Callable[[Any], Values]) -> None:
        self._report = report
        self._total: Any = 0
        self._weight = 0.0

    def add(self, time: float, estimate: Any, weight: float) -> None:
        self._total = self._total + weight * np.asarray(estimate, float)
        self._weight += weight

    def at(self, time: float) -> Values:
        return self.summary()

    def summary(self) -> Values:
        return self._report(self.mean())

    def mean(self) -> Any:
        return self._total / self._weight


class MomentFusion(MeanFusion):
    """For what comes and goes, such as a smile: a frame keeps its own, and the track the mean.

    An estimate of None stays out of the mean.
    """

    def __init__(self, report: Callable[[Any], Values]) -> None:
        super().__init__(report)
        self._waiting: dict[float, Any] = {}

    def add(self, time: float, estimate: Any, weight: float) -> None:
        if estimate is not None:
            super().add(time, estimate, 1)
        self._waiting[time] = estimate

    def at(self, time: float) -> Values:
        return self._report(self._waiting.pop(time)) if time in self._waiting else {}

    def summary(self) -> Values:
        return super().summary() if self._weight else {}
