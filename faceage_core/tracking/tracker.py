"""Following faces through a video, by their motion, their appearance and the video's cuts.

A face's landmarks are found again from where they were. The detector runs now and then, for new
faces and to confirm the old ones, and on every frame while a face is missing. The appearance is
taken now and then too, more often while a face's pixels change, and at once when they jump.
"""

import math
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceage_core.age.net import Estimates
from faceage_core.faces.align import Box
from faceage_core.faces.detect import Detection
from faceage_core.faces.locate import Finder, Located, face_near, prominence
from faceage_core.faces.squares import Pyramid, Square
from faceage_core.tracking import looks
from faceage_core.tracking.looks import Gallery, Hairline, Vector
from faceage_core.tracking.scout import Outlook

# Seconds.
_PATIENCE = 2.0  # for which a hidden face keeps its track
_UNCONFIRMED = 1.0  # for which landmarks alone may hold a face
_DOUBT_INTERVAL = 0.25  # between appearances of a face that seems to have become another
_STILL_INTERVAL = 1.0  # between those of one that stays as it was
_LONGEST_GUESS = 0.5  # for which a hidden face is taken to move on

# A face with a lower score than `_SURE`, or one that appears beside a known one as a hand may, gets
# its number only once its scores over `_CHANCE_SCORE`, frame after frame, add up to `_PROOF`.
_SURE, _CHANCE_SCORE, _PROOF = 0.9, 0.4, 1.2
_SAME_PLACE = 0.8  # eye distances
_OVERLAP = 3.0  # eye distances, within which one head covers part of another
_REACH, _SPEED = 2.0, 3.0  # eye distances, and those a second, that a hidden face may move
_SAME_POSE = 12.0  # degrees
_GROWTH = 2.2  # the factor by which its size may change

# Likenesses, from -1 to 1.
_SAME_PIXELS = 0.78  # of a face's detail in two frames running
_STILL_PIXELS = 0.93  # below which the appearance may have moved, and is taken again
_STAYS = 0.87  # of appearance, for a face that is where its track was in the last frame
_RETURNS = 0.89  # for one that comes back near its place, after a gap
SAME_PERSON = 0.91  # for one anywhere, or after a cut
_MOST_LENIENCE = 0.5  # by which the first two fall for faces that show too little to tell
_AGREES = 0.6  # of a clear face and its track's first clear ones
_COVERED, _SAME_HAIRLINE = 0.3, 0.62  # of a face behind a hand, and of the hairline above it
_OTHER_HAIRLINE, _HAIRLINE_COST = 0.45, 0.04  # below the first, appearance loses the second
_DISAGREEMENTS = 3  # in a row, which split a track


class Sighting(NamedTuple):
    """A track's face in one frame.

    Attributes
    ----------
    face : Located
    bridges_gap : bool
        Whether the person can be taken to have stayed in the picture since their last sighting.
    is_doubtful : bool
        Whether the face looks unlike the track's earlier ones, so that the track may soon be split.
    estimates : Estimates or None
        The shipped net's, if the tracker ran it on this face, so that nobody need run it again.
    """

    face: Located
    bridges_gap: bool
    is_doubtful: bool
    estimates: Estimates | None


@dataclass(slots=True, eq=False)
class _Candidate:
    """A face in the current frame."""

    frame: Pyramid
    face: Located
    detail: NDArray[np.float32]
    detection: Detection | None = None
    followed_from: Trail | None = None
    estimates: Estimates | None = None

    @property
    def look(self) -> Vector | None:
        return None if self.estimates is None else looks.appearance(self.estimates)

    def is_covered(self, likeness: float, hairline: Hairline) -> bool:
        """Say whether a face that looks little like a person's is theirs, behind something."""
        return likeness > _COVERED and hairline.likeness(self.frame, self.face) > _SAME_HAIRLINE

    def has_other_hair(self, trail: Trail) -> bool:
        """Two people can look much alike. But one person in one pose also keeps their hairline."""
        assert self.face.landmarks
        assert trail.face.landmarks
        turn = math.dist(self.face.landmarks.angles[:2], trail.face.landmarks.angles[:2])
        is_comparable = turn < _SAME_POSE and _is_clear(self.face) and _is_clear(trail.face)
        return is_comparable and trail.hairline.likeness(self.frame, self.face) < _OTHER_HAIRLINE


@dataclass(slots=True, eq=False)
class Trail:
    """What the tracker knows of one person."""

    face: Located
    detail: NDArray[np.float32]
    look: Vector  # the latest appearance
    looked_detail: NDArray[np.float32]  # when that was taken
    hairline: Hairline  # likewise
    sure_hairline: Hairline  # from when the face last looked just as it did at first
    gallery: Gallery
    box_corner: complex  # from the square's centre, in eye distances
    box_size: complex  # width + i height, likewise
    detector_score: float
    seen: float
    looked_at: float
    confirmed: float
    velocity: complex = 0j
    evidence: float = 0
    number: int | None = None
    is_interrupted: bool = False  # by a cut or a newcomer, since it was last seen
    clear_looks: list[Vector] = field(default_factory=list)  # the first few
    disagreements: int = 0
    looked_odd: bool = False  # when last seen, as behind a hand

    def expected(self, time: float) -> Square:
        centre, side = self.face.square
        return Square(centre + self.velocity * min(time - self.seen, _LONGEST_GUESS), side)

    def box_at(self, square: Square) -> Box:
        scale = abs(square.side)
        corner, size = square.centre + self.box_corner * scale, self.box_size * scale
        return corner.real, corner.imag, size.real, size.imag

    def look_interval(self, detail: NDArray[np.float32], while_changing: float) -> float:
        """Return the seconds between appearances of a face that has not jumped."""
        if self.disagreements:
            return _DOUBT_INTERVAL
        is_still = looks.detail_likeness(self.looked_detail, detail) >= _STILL_PIXELS
        return _STILL_INTERVAL if is_still else while_changing

    def first_likeness(self, look: Vector) -> float:
        """Compare with the first clear views, and agree while there are none."""
        return max((float(each @ look) for each in self.clear_looks), default=1.0)

    def strangeness(self, face: Located, time: float) -> float:
        """Return under one if the person can have come to this place and size."""
        distance = min(
            _apart(each, face.square) for each in (self.face.square, self.expected(time))
        )
        growth = abs(math.log(abs(face.square.side / self.face.square.side), _GROWTH))
        return max(distance / (_REACH + _SPEED * (time - self.seen)), growth)


class FaceTracker:
    """Numbers each person from 0, and keeps the number while they stay or are briefly hidden.

    Parameters
    ----------
    finder : Finder
    interval : float
        Seconds between looks for new faces while all known ones are in view. It may be changed.
    look_interval : float
        Seconds between appearances of a face that changes, but does not jump.
    """

    def __init__(self, finder: Finder, interval: float = 0.1, look_interval: float = 0.25) -> None:
        self._finder, self.interval, self._look_interval = finder, interval, look_interval
        self._trails: list[Trail] = []
        self._numbers = count()
        self._time = self._last_time = self._detected = -math.inf
        self._last_frame: tuple[tuple[int, int], NDArray[np.float32]] | None = None

    @property
    def trails(self) -> dict[int, Trail]:
        """Those that may still go on, by their numbers."""
        return {trail.number: trail for trail in self._trails if trail.number is not None}

    def update(
        self, time: float, frame: Pyramid, outlook: Outlook | None = None
    ) -> dict[int, Sighting]:
        """Return the faces in the next frame by their tracks' numbers.

        With an outlook on this or a later frame, new faces are looked for only if it shows any.
        """
        if not self._time < time < math.inf:
            raise ValueError(f"each frame's time must be after the last one's, but {time} is not")
        self._last_time, self._time = self._time, time
        self._trails = [trail for trail in self._trails if self._may_go_on(trail)]
        is_cut = self._is_cut(frame)
        for trail in self._trails:
            trail.is_interrupted |= is_cut

        candidates = self._candidates(frame, is_cut, outlook)
        trails = self._match(candidates, frame)
        sightings = {}
        has_company = not is_cut and any(trail.number is not None for trail in trails.values())
        for candidate in sorted(candidates, key=lambda each: -prominence(each.face.box, frame)):
            known = trails.get(candidate)
            trail = known if known and self._goes_on(known, candidate) else self._start(candidate)
            if not self._may_be_emerging(candidate, trails):
                trail.evidence += (trail.face.score or 0) - _CHANCE_SCORE
            is_sure = (trail.face.score or 0) >= _SURE and not has_company
            if trail.number is None and (is_sure or trail.evidence >= _PROOF):
                self._give_number(trail)
            if trail.number is not None:
                sightings[trail.number] = Sighting(
                    trail.face,
                    not trail.is_interrupted,
                    trail.disagreements > 0,
                    candidate.estimates,
                )
            trail.is_interrupted = False
        return dict(sorted(sightings.items()))

    def _may_be_emerging(self, candidate: _Candidate, trails: dict[_Candidate, Trail]) -> bool:
        """Someone who comes out from behind another head looks like a stranger at first."""
        is_half_covered = any(
            other is not candidate and _apart(other.face.square, candidate.face.square) < _OVERLAP
            for other in trails
        )
        hidden = [each for each in self.trails.values() if each not in trails.values()]
        return is_half_covered and any(
            each.seen < self._time and each.strangeness(candidate.face, self._time) < 1
            for each in hidden
        )

    def _may_go_on(self, trail: Trail) -> bool:
        is_waited_for = trail.number is not None and self._time - trail.seen <= _PATIENCE
        return trail.seen == self._last_time or is_waited_for

    def _is_cut(self, frame: Pyramid) -> bool:
        size, thumbnail = (frame.width, frame.height), looks.thumbnail(frame)
        last, self._last_frame = self._last_frame, (size, thumbnail)
        if last is None:
            return False
        last_size, last_thumbnail = last
        return size != last_size or looks.is_cut(last_thumbnail, thumbnail)

    def _candidates(
        self, frame: Pyramid, is_cut: bool, outlook: Outlook | None
    ) -> list[_Candidate]:
        """Follow the last frame's faces, and detect the others if that is due."""
        found: list[_Candidate] = []

        def found_at(square: Square) -> _Candidate | None:
            near = (each for each in found if _apart(each.face.square, square) < _SAME_PLACE)
            return next(near, None)

        for trail in [] if is_cut else self._trails:
            is_proven = trail.number is not None
            if (
                is_proven
                and trail.seen == self._last_time
                and self._detected - trail.confirmed <= _UNCONFIRMED
            ):
                face = face_near(
                    frame, trail.expected(self._time), trail.box_at, trail.detector_score
                )
                if face and not found_at(face.square):
                    found.append(
                        _Candidate(frame, face, looks.face_detail(frame, face), None, trail)
                    )

        for detection in self._detections(frame, found, outlook):
            if known := found_at(detection.square):
                known.detection = known.detection or detection
            elif (face := self._finder.confirm(frame, detection)) and not found_at(face.square):
                found.append(_Candidate(frame, face, looks.face_detail(frame, face), detection))
        return found

    def _detections(
        self, frame: Pyramid, followed: list[_Candidate], outlook: Outlook | None
    ) -> list[Detection]:
        """Search the frame if a face is missing, or if it is time to look for new ones."""
        if outlook and outlook.time == self._time:
            self._detected = self._time
            return outlook.detections
        expected = sum(not trail.is_interrupted for trail in self._trails)
        if len(followed) >= max(expected, 1):
            is_due = self._time - self._detected > 0.99 * self.interval
            if not is_due or (outlook and not _shows_newcomer(outlook, followed)):
                return []
        self._detected = self._time
        return self._finder.detect(frame)

    def _match(self, candidates: list[_Candidate], frame: Pyramid) -> dict[_Candidate, Trail]:
        """Pair faces with trails, the surest pair first."""
        pairs: list[tuple[float, _Candidate, Trail]] = []
        for candidate in candidates:
            own = candidate.followed_from
            pixels = looks.detail_likeness(own.detail, candidate.detail) if own else -1
            if not own or pixels < _STILL_PIXELS or self._is_due_a_look(own, candidate):
                candidate.estimates = looks.run_net(frame, candidate.face)
            if own and pixels > _SAME_PIXELS:
                pairs.append((math.inf, candidate, own))
            else:
                pairs += [(self._fit(trail, candidate), candidate, trail) for trail in self._trails]
        trails: dict[_Candidate, Trail] = {}
        pairs.sort(key=lambda pair: (pair[2].number is None, -pair[0]))  # known people first
        for fit, candidate, trail in pairs:
            if fit > 0 and candidate not in trails and trail not in trails.values():
                trails[candidate] = trail
        return trails

    def _is_due_a_look(self, trail: Trail, candidate: _Candidate) -> bool:
        interval = trail.look_interval(candidate.detail, self._look_interval)
        return self._time - trail.looked_at >= interval

    def _fit(self, trail: Trail, candidate: _Candidate) -> float:
        """Return by how much a face is more like a person than its place demands."""
        assert candidate.look is not None
        likeness = max(trail.gallery.likeness(candidate.look), float(trail.look @ candidate.look))
        if likeness > _STAYS and candidate.has_other_hair(trail):
            likeness -= _HAIRLINE_COST
        strangeness = trail.strangeness(candidate.face, self._time)
        if trail.is_interrupted or strangeness >= 1:
            return likeness - SAME_PERSON
        least = _STAYS if trail.seen == self._last_time else _RETURNS
        least -= _MOST_LENIENCE * max(_murkiness(trail.face), _murkiness(candidate.face))
        fit = likeness - least - (SAME_PERSON - least) * strangeness**2
        may_be_covered = trail.seen == self._last_time or trail.looked_odd
        if fit <= 0 and may_be_covered and candidate.is_covered(likeness, trail.hairline):
            return 1e-6 * likeness  # any face that fits by its appearance goes first
        return fit

    def _goes_on(self, trail: Trail, candidate: _Candidate) -> bool:
        """Add the face to the trail, unless it ends a run of faces that disagree with the first."""
        face, look = candidate.face, candidate.look
        if look is not None:
            if _is_clear(face) and self._disagrees(trail, candidate):
                self._trails.remove(trail)
                return False
            trail.look, trail.looked_detail, trail.looked_at = look, candidate.detail, self._time
            trail.hairline = Hairline(candidate.frame, face)
            trail.looked_odd = trail.first_likeness(look) < SAME_PERSON
            trail.gallery.add(look)
        velocity = (face.square.centre - trail.face.square.centre) / (self._time - trail.seen)
        trail.velocity = 0j if trail.is_interrupted else (trail.velocity + velocity) / 2
        trail.face, trail.detail, trail.seen = face, candidate.detail, self._time
        if candidate.detection:
            corner, size = _relative(candidate.detection.box, face.square)
            trail.box_corner += (corner - trail.box_corner) / 4
            trail.box_size += (size - trail.box_size) / 4
            trail.confirmed, trail.detector_score = self._time, candidate.detection.score
        return True

    def _disagrees(self, trail: Trail, candidate: _Candidate) -> bool:
        """A fade, or one head slowly passing another, changes the person with no jump."""
        look = candidate.look
        assert look is not None
        likeness = trail.first_likeness(look)
        if likeness >= _STAYS:
            trail.sure_hairline = Hairline(candidate.frame, candidate.face)
        if likeness >= _AGREES:
            trail.disagreements = 0
            if len(trail.clear_looks) < _DISAGREEMENTS:
                trail.clear_looks.append(look)
        elif not candidate.is_covered(likeness, trail.sure_hairline):
            trail.disagreements += 1
        return trail.disagreements >= _DISAGREEMENTS

    def _start(self, candidate: _Candidate) -> Trail:
        face, look = candidate.face, candidate.look
        assert look is not None
        corner, size = _relative(face.box, face.square)
        hairline = Hairline(candidate.frame, face)
        trail = Trail(
            face=face,
            detail=candidate.detail,
            look=look,
            looked_detail=candidate.detail,
            hairline=hairline,
            sure_hairline=hairline,
            gallery=Gallery(look),
            box_corner=corner,
            box_size=size,
            detector_score=candidate.detection.score if candidate.detection else face.score or 0,
            seen=self._time,
            looked_at=self._time,
            confirmed=self._time,
            clear_looks=[look] if _is_clear(face) else [],
        )
        self._trails.append(trail)
        return trail

    def _give_number(self, newcomer: Trail) -> None:
        newcomer.number = next(self._numbers)
        for trail in self._trails:
            if trail.seen < self._time and _apart(trail.face.square, newcomer.face.square) < _REACH:
                trail.is_interrupted = True  # its place is taken


def _shows_newcomer(outlook: Outlook, followed: list[_Candidate]) -> bool:
    trails = [each.followed_from for each in followed if each.followed_from]
    return len(outlook.faces) > len(trails) or any(
        all(trail.strangeness(face, outlook.time) >= 1 for trail in trails)
        for face in outlook.faces
    )


def _is_clear(face: Located) -> bool:
    assert face.landmarks
    yaw, pitch, _ = face.landmarks.angles
    return (
        abs(yaw) < 25
        and abs(pitch) < 20
        and abs(face.square.side) > 16
        and (face.score or 0) > 0.85
    )


def _murkiness(face: Located) -> float:
    """Return from 0 to 1 how little a face shows, for being tiny or hard to make out."""
    smallness = np.interp(abs(face.square.side), (8, 18), (1, 0))
    return float(max(smallness, np.interp(face.score or 0, (0.5, 0.85), (1, 0))))


def _apart(first: Square, second: Square) -> float:
    return abs(first.centre - second.centre) / max(abs(first.side), abs(second.side))


def _relative(box: Box, square: Square) -> tuple[complex, complex]:
    """Return a box's corner from the square's centre, and its size, in the square's sides."""
    x, y, width, height = box
    scale = abs(square.side)
    return (complex(x, y) - square.centre) / scale, complex(width, height) / scale
