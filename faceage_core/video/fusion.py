"""One face's estimates, fused over its track."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceage_core.analyzer import Face, Readers, label_fields
from faceage_core.pose.smoothing import angle_evidence, likeliest_angles, smooth_angles

_NEIGHBOURS = 6  # sightings on each side that steady a frame's pose
_CLEAR_HEIGHT = 96  # pixels; a smaller face counts for less
_AVERAGED = ("age", "age_low", "age_high")
_BOX, _ANGLES = ("x", "y", "width", "height"), ("yaw", "pitch", "roll")


@dataclass(frozen=True, slots=True, kw_only=True)
class Track:
    """One face through a video. The estimates are those of `Face`, from all its frames.

    Attributes
    ----------
    track : its number, from 0
    first_frame, last_frame, start, end : where it was first and last seen, and when in seconds
    frames : in how many it was seen
    yaw, pitch, roll : their means
    """

    track: int
    first_frame: int
    last_frame: int
    start: float
    end: float
    frames: int
    age: float
    age_low: float | None = None
    age_high: float | None = None
    gender: Literal["female", "male"] | None = None
    gender_probability: float | None = None
    yaw: float
    pitch: float
    roll: float
    traits: Mapping[str, str] = field(default_factory=dict, hash=False)


class _Sighting(NamedTuple):
    time: float
    face: Face
    angles: list[float]
    yaw_evidence: NDArray[np.float64] | None  # from a pose model


class Fusion:
    """Keeps running sums, and only the sightings that frames yet to be given out need."""

    def __init__(self, number: int, frame: int, time: float, readers: Readers) -> None:
        self._number, self._readers = number, readers
        self._first = self._last = (frame, time)
        self._sightings: list[_Sighting] = []
        self._frames = 0
        self._weight = 0.0
        self._sums: dict[str, Any] = {}
        self._votes: dict[str, Counter[str]] = {}
        self._trait_evidence: Any = 0

    @property
    def end(self) -> float:
        return self._last[1]

    def add(self, frame: int, time: float, face: Face, view: Any) -> None:
        """Take what the models say of one frame alone."""
        pose, trait = self._readers
        angles = [getattr(face, name) for name in _ANGLES]
        yaw_evidence = pose.densities([view])[0] if pose else None
        self._sightings.append(_Sighting(time, face, angles, yaw_evidence))
        self._last, self._frames = (frame, time), self._frames + 1
        if trait:
            densities, _ = self._densities(time, len(self._sightings) - 1)
            self._trait_evidence += trait.evidence([view], densities[:1])[0]

        facing = math.cos(math.radians(angles[0])) * math.cos(math.radians(angles[1]))
        weight = (face.score or 1) * (0.1 + facing**2) * min(face.height / _CLEAR_HEIGHT, 1) + 1e-9
        values = {name: getattr(face, name) for name in _AVERAGED}
        values["angles"] = np.exp(1j * np.radians(angles))
        if (chance := face.gender_probability) is not None:
            values["female"] = chance if face.gender == "female" else 1 - chance
        self._weight += weight
        for name, value in values.items():
            if value is not None:
                self._sums[name] = self._sums.get(name, 0) + weight * value
        for name, label in {
            "gender": face.gender if chance is None else None,
            **face.traits,
        }.items():
            if label:
                self._votes.setdefault(name, Counter())[label] += 1

    def face_at(self, time: float) -> Face | None:
        """Return the face in a frame, also if it is hidden there. Times must not go back."""
        sightings = self._sightings
        index = bisect_left(sightings, time, key=lambda each: each.time)
        if index == len(sightings) or time < self._first[1]:
            return None
        after = sightings[index]
        if after.time == time:
            place = {name: getattr(after.face, name) for name in (*_BOX, "score", "landmarks")}
        else:
            ends = sightings[index - 1 : index + 1]
            times = [each.time for each in ends]
            place = {
                name: float(np.interp(time, times, [getattr(each.face, name) for each in ends]))
                for name in _BOX
            } | {"hidden": True}
        densities, centres = self._densities(time, index)
        angles = (likeliest_angles(densities) + centres + 180) % 360 - 180
        del sightings[: max(index - _NEIGHBOURS, 0)]
        pose = dict(zip(_ANGLES, angles.tolist(), strict=True))
        return Face(track=self._number, **place, **pose, **self._estimates())

    def summary(self) -> Track:
        (first, start), (last, end) = self._first, self._last
        angles = np.angle(self._sums["angles"], deg=True).tolist()
        span = {"first_frame": first, "last_frame": last, "start": start, "end": end}
        fields: dict[str, Any] = span | dict(zip(_ANGLES, angles, strict=True)) | self._estimates()
        return Track(track=self._number, frames=self._frames, **fields)

    def _estimates(self) -> dict[str, Any]:
        fields = {name: self._sums[name] / self._weight for name in _AVERAGED if name in self._sums}
        labels = {name: votes.most_common(1)[0][0] for name, votes in self._votes.items()}
        if trait := self._readers.trait:
            labels[trait.label_name] = str(trait.classes_[self._trait_evidence.argmax()])
        female = self._sums["female"] / self._weight if "female" in self._sums else None
        return fields | label_fields(female, labels)

    def _densities(self, time: float, index: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return (3, 181) densities of the angles at a time, and the angle at each middle."""
        near = self._sightings[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
        centres = np.array([0, *self._sightings[index].angles[1:]])
        offsets = (np.array([each.angles for each in near]) - centres + 180) % 360 - 180
        evidence = angle_evidence(offsets.T)
        if self._readers.pose:
            evidence[0] = [each.yaw_evidence for each in near]
        times = [each.time for each in near]
        at = bisect_left(times, time)
        if times[at] != time:
            times.insert(at, time)
            evidence = np.insert(evidence, at, 1, axis=1)
        return smooth_angles(evidence, times)[:, at], centres
