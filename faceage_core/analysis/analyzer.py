"""The one path from cut-out faces to their estimates, for photos, video and batches alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any, NamedTuple, Self

from faceage_core.analysis.face import Face, Track
from faceage_core.analysis.models import Models
from faceage_core.analysis.outputs import OUTPUTS
from faceage_core.analysis.outputs.base import Column, FaceBatch, FaceOutput, Values
from faceage_core.faces.crops import cut_images
from faceage_core.faces.locate import Located, Locator
from faceage_core.io.cells import FORMULA_STARTS
from faceage_core.io.images import ImageSource

# The columns that tables have beside the outputs'.
_RESERVED = {"path", "frame", "time", "status", "crop"} | {
    field.name for kind in (Face, Track) for field in fields(kind)
}
_LABEL_COLUMNS = ("gender", "expression")  # which a user's own model may fill in the net's place


class ImageFaces(NamedTuple):
    """The faces on each page that could be read, and why the next page could not."""

    pages: list[list[Face]]
    error: str | None


class Analyzer:
    """Runs a list of outputs.

    Attributes
    ----------
    outputs : list of FaceOutput
    framings : set of Framing
        The crops that they need.
    columns : list of Column
        The standard ones of all outputs, and then any that these outputs add.
    """

    def __init__(self, outputs: Sequence[FaceOutput]) -> None:
        self.outputs = list(outputs)
        self.framings = {output.framing for output in outputs if output.framing}
        standard = {each.name: each for kind in OUTPUTS for each in kind.standard_columns}
        columns = dict(standard)
        self._names: list[dict[str, str]] = []  # of each output's columns, in the table
        for output in outputs:
            names = {each.name: _name_in_table(each, standard) for each in output.columns}
            for column in output.columns:
                name = names[column.name]
                columns[name] = column if name == column.name else column._replace(name=name)
            self._names.append(names)
        self.columns = list(columns.values())
        self._empty = dict.fromkeys(columns)
        self._traits = {
            each.trait: each.name for each in self.columns if each.trait not in (None, "gender")
        }

    @classmethod
    def for_models(cls, models: Models) -> Self:
        """Return the analyzer of every output that the models can give."""
        return cls([output for kind in OUTPUTS if (output := kind.for_models(models))])

    def estimate(self, batch: FaceBatch) -> list[tuple[Any, ...]]:
        """Return, for each face, the estimate of each output."""
        if not len(batch):
            return []
        return list(zip(*(output.estimate(batch) for output in self.outputs), strict=True))

    def combine(self, reports: Iterable[Values]) -> dict[str, Any]:
        """Return the `estimates` and `traits` of a face or track, from each output's values."""
        estimates = dict(self._empty)
        for names, values in zip(self._names, reports, strict=True):
            for name, value in values.items():
                estimates[names[name]] = value
        traits = {trait: estimates[column] for trait, column in self._traits.items()}
        return {"estimates": estimates, "traits": traits}

    def faces_in(
        self, images: Iterable[tuple[ImageSource, Locator]], main_face_only: bool = False
    ) -> Iterator[ImageFaces]:
        """Yield the faces of each image in turn. Many images are read on all cores."""
        for cut in cut_images(images, self.framings, main_face_only):
            batch = FaceBatch([face for image in cut for page in image.pages for face in page])
            faces = map(self._face, batch.located, self.estimate(batch), strict=True)
            for image in cut:
                yield ImageFaces([[next(faces) for _ in page] for page in image.pages], image.error)

    def _face(self, located: Located, estimates: Sequence[Any]) -> Face:
        pairs = zip(self.outputs, estimates, strict=True)
        return make_face(located, **self.combine(output.report(own) for output, own in pairs))


def make_face(located: Located, **more: Any) -> Face:
    x, y, width, height = map(float, located.box)
    points = located.landmarks.points if located.landmarks else None
    return Face(x=x, y=y, width=width, height=height, score=located.score, landmarks=points, **more)


def _name_in_table(column: Column, standard: dict[str, Column]) -> str:
    """Users name their own labels, and may choose a name that is taken or that is a formula."""
    is_taken = column.name in _RESERVED or (
        column.trait and column.name in standard and column.name not in _LABEL_COLUMNS
    )
    return (
        f"trait_{column.name}"
        if is_taken or column.name.startswith(FORMULA_STARTS)
        else column.name
    )
