"""Following the face's surface through a clip (thesis, section 4.3.2).

Each frame is drawn flat by the mesh as it stands. The motion that is left between two such
drawings then corrects the head's pose and the motion units, by least squares.
"""

from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from scipy.linalg import cho_factor, cho_solve

from faceage_core.dynamics.bezier import UNITS, motion_units
from faceage_core.dynamics.face_model import best_turn, normalise_pose, warped_face
from faceage_core.faces.mesh import FIDUCIALS, LIP_CORNERS
from faceage_core.faces.squares import Pyramid
from faceage_core.io.images import Pixels

_STEP, _PIXELS = 10, 7  # between grid points, in the common frame and in the drawing
_GRID = np.stack(np.meshgrid(np.arange(-110, 111, _STEP), np.arange(-80, 191, _STEP)), axis=-1)
_WINDOW = (7, 7)
_INSET = 5  # from the outline, in the common frame, so that a window holds no background
_POSE = 6  # unknowns: three turns, the scale and two shifts
_PRIOR = np.concatenate([np.full(_POSE, 0.05), np.ones(2 * UNITS)])  # the weight of each at rest
# A row of points times one of these is how they move under a small turn about an axis, or growth.
_TURNS_AND_GROWTH = [*(np.cross(axis, np.eye(3)) for axis in np.eye(3)), np.eye(3)]
_ODD = 3.0  # pixels between a spot's motion and the usual one, at which it counts half
_NOISE, _LEAST_ERROR = 1.5, 1.0  # of grey levels in the drawing, and of a motion in its pixels
_MEMORY = 0.03  # what the step from the last frame counts for, beside the first frame's evidence
_DEPTH_DOUBT = 0.002  # turns whose mean square, in radians, is below this tell little of depth
_LIP_DOUBT = 0.5  # changes of the mouth's width that are no smile yet
_MOST_TURN = 35  # degrees; beyond it the far side is a guess
_LOST = 0.35  # correlation between two drawings


class LostFace(ValueError):
    pass


class _Evidence(NamedTuple):
    """Normal equations in the unknowns: the pose, each unit's amount along x, and then along y."""

    weights: NDArray[np.float64]  # only the upper triangle counts
    pull: NDArray[np.float64]


class _Spots:
    """Some points of the grid, around which the skin is followed."""

    def __init__(self, indices: NDArray[np.intp], grid_units: NDArray[Any]) -> None:
        self.indices, self.units = indices, grid_units[indices].astype(np.float32)
        rows, columns = np.multiply(np.divmod(indices, _GRID.shape[1]), _PIXELS) + _PIXELS // 2
        self.places = np.column_stack([columns, rows]).astype(np.float32)  # in the drawing
        self._pixels = rows, columns

    def means(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Return the mean of a drawing's values in each spot's window."""
        return np.asarray(cv2.blur(values, _WINDOW)[self._pixels], float)

    def doubt(self, drawing: Pixels) -> NDArray[np.float64]:
        """Return (spots, 2, 2): the covariance of a motion that one grey level of noise gives."""
        x, y = (cv2.Sobel(drawing, cv2.CV_32F, *order, scale=1 / 8) for order in [(1, 0), (0, 1)])
        xx, xy, yy = (self.means(each) for each in (x * x, x * y, y * y))
        detail = np.column_stack([xx, xy, xy, yy]).reshape(-1, 2, 2)
        return _inverses(4 * detail + 1e-3 * np.eye(2))

    def correlation(self, first: Pixels, second: Pixels) -> float:
        a, b = (each.astype(np.float32) - 128 for each in (first, second))
        shared, of_a, of_b = (self.means(each).sum() for each in (a * b, a * a, b * b))
        return float(shared / max(np.sqrt(of_a * of_b), 1e-9))

    def summed(self, weights: NDArray[Any], pulls: NDArray[Any]) -> _Evidence:
        """From each spot's equations in the pose and its own move, to those in all unknowns."""
        units, weights = self.units, weights.astype(np.float32)
        pose, x, y = slice(_POSE), _POSE, _POSE + 1
        unknowns = {x: slice(_POSE, _POSE + UNITS), y: slice(_POSE + UNITS, None)}
        total = np.zeros((len(_PRIOR), len(_PRIOR)))
        total[pose, pose] = weights[:, pose, pose].sum(axis=0)
        for a, b in (x, x), (x, y), (y, y):
            total[unknowns[a], unknowns[b]] = (units.T * weights[:, a, b]) @ units
        for axis, own in unknowns.items():
            total[pose, own] = weights[:, pose, axis].T @ units
        pull = [pulls[:, pose].sum(axis=0), pulls[:, x] @ units, pulls[:, y] @ units]
        return _Evidence(total, np.concatenate(pull))


class _Reference(NamedTuple):
    """An earlier drawing, and how to compare a frame's with it."""

    drawing: Pixels
    spots: _Spots
    doubt: NDArray[np.float64]

    @classmethod
    def of(cls, drawing: Pixels, spots: _Spots) -> Self:
        return cls(drawing, spots, spots.doubt(drawing))


class SurfaceTracker:
    """Starts from the (468, 3) mesh in the first frame's pixels, or from the thesis's 17 points."""

    def __init__(self, frame: Pyramid, landmarks: NDArray[Any]) -> None:
        placed = landmarks.astype(float)
        if len(placed) == len(FIDUCIALS):
            placed = warped_face(FIDUCIALS, placed)
        self._rest = normalise_pose(placed)
        self._camera = best_turn(self._rest, placed)  # from the common frame to pixels
        self._shift = (placed - self._rest @ self._camera).mean(axis=0)
        self._amounts = np.zeros((2, UNITS))
        self._rest_units = motion_units(self._rest)

        flat = _GRID.reshape(-1, 2)
        depths = RBFInterpolator(self._rest[:, :2], self._rest[:, 2], smoothing=300)(flat)
        self._grid = self._bent_grid = np.column_stack([flat, depths.clip(-70, 120)])
        self._grid_units = motion_units(self._grid)
        outline = cv2.convexHull(self._rest[:, :2].astype(np.float32))
        insets = [cv2.pointPolygonTest(outline, point, True) for point in flat.tolist()]
        is_inner = np.array(insets) > _INSET
        spots = _Spots(np.flatnonzero(is_inner), self._grid_units)
        # The step from the last frame need only come near, so every other spot will do.
        self._few_spots = _Spots(2 * np.flatnonzero(is_inner[::2]), self._grid_units)

        self._last = self._draw(frame)
        self._first = _Reference.of(self._last, spots)
        self._history = [(self._amounts.copy(), self._camera)]

    @property
    def vertices(self) -> NDArray[np.float64]:
        """The mesh in the latest frame, (468, 3) in its pixels."""
        return np.asarray(self._bent(self._rest, self._rest_units) @ self._camera + self._shift)

    def update(self, frame: Pyramid) -> NDArray[np.float64]:
        """Move on to the next frame, and return `vertices`."""
        last = _Reference.of(self._last, self._few_spots)
        for levels in (3, 1):
            from_last = self._evidence(last, frame, levels)
            step = self._correct(from_last)
            if abs(step[:_POSE]).max() < 1:
                break
        # Steps alone would drift. The first frame holds the mesh wherever the face still looks so.
        weights, pull = self._evidence(self._first, frame, levels=0)
        self._correct(_Evidence(weights + _MEMORY * from_last.weights, pull))
        drawing = self._draw(frame)
        if not self._few_spots.correlation(drawing, self._last) > _LOST:
            raise LostFace("the face is hidden or gone")
        # From the first frame, since the common frame's pitch depends on the length of the nose.
        first, now = self._history[0][1][:, 2], self._camera[:, 2]
        if first @ now < np.cos(np.radians(_MOST_TURN)) * np.sqrt((first @ first) * (now @ now)):
            raise LostFace(f"the head has turned more than {_MOST_TURN} degrees")
        self._last = drawing
        self._history.append((self._amounts.copy(), self._camera))
        return self.vertices

    def meshes(self) -> NDArray[np.float64]:
        """Return (frames, 468, 3): the mesh in every frame so far, without the head's motion.

        Where the face is deeper than the model, a turn of the head looks like a deformation. So
        what follows the turns, and not the mouth's width, is taken for depth and removed.
        """
        amounts, cameras = (np.array(each) for each in zip(*self._history, strict=True))
        parallax = (cameras[:, 2:, :2] @ np.linalg.inv(cameras[:, :2, :2]))[:, 0]
        parallax -= parallax[0]
        corners = self._bent(self._rest, self._rest_units, amounts)[:, list(LIP_CORNERS)]
        lips = np.linalg.norm(np.diff(corners, axis=1), axis=2)
        smile = (lips - lips[0]) / np.sqrt(
            np.sum((lips - lips[0]) ** 2) + len(lips) * _LIP_DOUBT**2
        )
        unexplained = parallax - smile @ (smile.T @ parallax)
        depths = np.einsum("tau,ta->u", amounts, unexplained)
        depths /= np.vdot(unexplained, parallax) + _DEPTH_DOUBT * len(lips)
        return self._bent(self._rest, self._rest_units, amounts - depths * parallax[:, :, None])

    def _bent(
        self, points: NDArray[Any], units: NDArray[Any], amounts: NDArray[Any] | None = None
    ) -> NDArray[np.float64]:
        amounts = self._amounts if amounts is None else amounts
        return np.asarray(points + units @ amounts.mT @ np.eye(2, 3))

    def _projected(self) -> NDArray[np.float64]:
        in_frame = self._bent_grid @ self._camera + self._shift
        return np.asarray(in_frame[:, :2].reshape(_GRID.shape))

    def _draw(self, frame: Pyramid) -> Pixels:
        """Return the face's fine detail as if it were at rest, which light hardly changes."""
        pixels, shrink = frame.level_for(float(np.linalg.norm(self._camera[0])) * _STEP / _PIXELS)
        coarse = ((self._projected() + 0.5) / shrink - 0.5).astype(np.float32)
        places = cv2.resize(coarse, None, fx=_PIXELS, fy=_PIXELS, interpolation=cv2.INTER_LINEAR)
        colour = cv2.remap(pixels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY) + np.float32(8)
        detail = cv2.GaussianBlur(grey, (0, 0), 0.7) / cv2.GaussianBlur(grey, (0, 0), 5)
        return np.asarray((128.5 + 127 * np.tanh(3 * (detail - 1))).astype(np.uint8))

    def _evidence(self, reference: _Reference, frame: Pyramid, levels: int) -> _Evidence:
        """Return what the motion from an earlier drawing to this frame's asks for."""
        before, spots, doubt = reference
        now = self._draw(frame)
        found, status, errors = cv2.calcOpticalFlowPyrLK(
            before, now, spots.places, spots.places.copy(), winSize=_WINDOW, maxLevel=levels
        )
        motion = (found - spots.places).astype(float)
        is_found = status[:, 0] > 0
        noise = np.where(is_found, errors[:, 0], 1e3) ** 2 + _NOISE**2
        # A spot that disagrees with most others more likely shows teeth or a hand than skin.
        odd = np.sum((motion - np.median(motion, axis=0)) ** 2, axis=1) / _ODD**2
        covariance = noise[:, None, None] * doubt + _LEAST_ERROR**2 * np.eye(2)
        precision = _inverses(covariance * (1 + odd[:, None, None] ** 2))

        derivatives = self._derivatives(spots)
        weighted = derivatives.mT @ precision
        return spots.summed(weighted @ derivatives, np.vecdot(weighted, motion[:, None]))

    def _derivatives(self, spots: _Spots) -> NDArray[np.float64]:
        """Return (spots, 2, 8): each spot's motion in the drawing, for a change of each part of
        the pose, and for its own move along the face's x and y."""
        points = self._bent_grid[spots.indices] / 100  # the unknowns are then of like size
        to_image = self._camera[:, :2]
        in_image = np.empty((len(points), 2, _POSE + 2))
        for part, generator in enumerate(_TURNS_AND_GROWTH):
            in_image[:, :, part] = points @ (generator @ to_image)
        in_image[:, :, 4:_POSE] = np.linalg.norm(self._camera[0]) * np.eye(2)
        in_image[:, :, _POSE:] = to_image[:2].T

        # From the image back to the drawing, in which the motion was measured.
        slopes = np.stack([*np.gradient(self._projected(), _PIXELS, axis=(1, 0))], axis=-1)
        slopes = slopes.reshape(-1, 2, 2)[spots.indices]
        least = 0.03 * np.sum(self._camera[0] ** 2)  # for skin that is seen edge on
        return np.asarray(_inverses(slopes.mT @ slopes + least * np.eye(2)) @ slopes.mT @ in_image)

    def _correct(self, evidence: _Evidence) -> NDArray[np.float64]:
        """Take the step that best suits the evidence and a prior of one on each unit's amount."""
        rest = np.concatenate([np.zeros(_POSE), self._amounts.ravel()])
        weights = evidence.weights.copy()
        weights[np.diag_indices_from(weights)] += _PRIOR
        factor = cho_factor(weights.T, lower=True, overwrite_a=True, check_finite=False)
        step = cho_solve(factor, evidence.pull - _PRIOR * rest, check_finite=False)
        self._shift[:2] += np.linalg.norm(self._camera[0]) * step[4:_POSE]
        self._camera = np.exp(step[3] / 100) * cv2.Rodrigues(step[:3] / 100)[0].T @ self._camera
        self._amounts += step[_POSE:].reshape(2, UNITS)
        self._bent_grid = self._bent(self._grid, self._grid_units)
        return np.asarray(step)


def _inverses(matrices: NDArray[Any]) -> NDArray[np.float64]:
    """Invert (n, 2, 2) matrices by the formula, which is many times as fast as LAPACK."""
    a, b, c, d = matrices.reshape(-1, 4).T
    return np.asarray((np.array([d, -b, -c, a]) / (a * d - b * c)).T.reshape(-1, 2, 2))
