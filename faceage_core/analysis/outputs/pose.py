"""The head's yaw, pitch and roll."""

from bisect import bisect_left
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from faceage_core.analysis.face import Face
from faceage_core.analysis.models import Model, Models
from faceage_core.analysis.outputs.base import (
    MARK_COLOUR,
    Column,
    FaceBatch,
    FaceOutput,
    Fusion,
    Values,
)
from faceage_core.faces.angles import head_axes, wrapped
from faceage_core.faces.mesh import FIDUCIALS, NOSE_TIP
from faceage_core.pose.smoothing import angle_evidence, likeliest_angles, smooth_angles

if TYPE_CHECKING:
    from PIL import ImageDraw

NEIGHBOURS = 6  # sightings on each side that steady a frame's pose

_ANGLES = ("yaw", "pitch", "roll")
_SMALLEST_MARKED = 60  # pixels
_NOSE_COLOUR = "#ffd54a"


class PoseEstimate(NamedTuple):
    angles: tuple[float, float, float] | None  # from the landmarks, if there are any
    yaw_evidence: NDArray[np.float64] | None  # from a pose model, for each degree


def pose_estimates(batch: FaceBatch, model: Model | None) -> list[PoseEstimate]:
    angles = [face.landmarks.angles if face.landmarks else None for face in batch.located]
    if model is None:
        return [PoseEstimate(each, None) for each in angles]
    evidence = batch.run(model.last.densities, model.first.framing)
    return list(map(PoseEstimate, angles, evidence, strict=True))


class Pose(FaceOutput):
    standard_columns = tuple(map(Column, _ANGLES))

    def __init__(self, model: Model | None = None) -> None:
        self.framing = model.first.framing if model else None
        self._model = model

    @classmethod
    def for_models(cls, models: Models) -> Self:
        return cls(models.pose)

    def estimate(self, batch: FaceBatch) -> list[PoseEstimate]:
        return pose_estimates(batch, self._model)

    def report(self, estimate: PoseEstimate) -> Values:
        values = dict(zip(_ANGLES, estimate.angles, strict=True)) if estimate.angles else {}
        if estimate.yaw_evidence is not None:
            values["yaw"] = float(likeliest_angles(estimate.yaw_evidence[None])[0])
        return values

    def fusion(self) -> "PoseFusion":
        return PoseFusion()

    @classmethod
    def draw(cls, pen: "ImageDraw.ImageDraw", face: Face, line_width: int) -> None:
        if face.landmarks is None or face.height < _SMALLEST_MARKED:
            return
        for x, y, _ in face.landmarks[list(FIDUCIALS)].tolist():
            pen.circle((x, y), max(face.height / 130, 1), fill=MARK_COLOUR)
        x, y, _ = face.landmarks[NOSE_TIP].tolist()
        nose, _ = head_axes(np.array([face.yaw, face.pitch, face.roll]))
        right, down, _ = 0.5 * face.height * nose
        pen.line((x, y, x + right, y + down), fill=_NOSE_COLOUR, width=line_width)


class PoseFusion(Fusion):
    """Smooths each frame's angles by those around it. The track's are their means."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self._estimates: list[Any] = []
        self._directions = np.zeros(len(_ANGLES), complex)  # angles add up as unit vectors

    def add(self, time: float, estimate: PoseEstimate, weight: float) -> None:
        self._times.append(time)
        self._estimates.append(estimate)
        self._directions += weight * np.exp(1j * np.radians(estimate.angles or 0))

    def at(self, time: float) -> Values:
        densities, centres = self.densities_at(time)
        angles = wrapped(likeliest_angles(densities) + centres)
        return dict(zip(_ANGLES, angles.tolist(), strict=True))

    def summary(self) -> Values:
        return dict(zip(_ANGLES, np.angle(self._directions, deg=True).tolist(), strict=True))

    def densities_at(self, time: float) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return (3, 181) densities of the angles, and the angle in the middle of each.

        The sightings that no later time needs are forgotten.
        """
        stale = max(bisect_left(self._times, time) - NEIGHBOURS, 0)
        del self._times[:stale], self._estimates[:stale]
        index = bisect_left(self._times, time)
        times = self._times[: index + NEIGHBOURS + 1]
        near = self._estimates[: len(times)]

        _, pitch, roll = near[index].angles
        centres = np.array([0, pitch, roll])  # a roll can lie outside the grid of 181 degrees
        evidence = angle_evidence(wrapped(np.array([each.angles for each in near]) - centres).T)
        if near[index].yaw_evidence is not None:
            evidence[0] = [each.yaw_evidence for each in near]
        if times[index] != time:  # the face is hidden, which favours no angle
            times.insert(index, time)
            evidence = np.insert(evidence, index, 1, axis=1)
        return smooth_angles(evidence, times)[:, index], centres
