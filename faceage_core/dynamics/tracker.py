"""Following the face's surface through a clip (thesis, section 4.3.2).

Each frame is drawn flat by the mesh as it stands. The motion that is left between two such
drawings then corrects the head's pose and the motion units, by least squares.
"""

from typing import Any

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
_WINDOW = (11, 11)
_POSE = 6  # unknowns: three turns, the scale and two shifts
_NOISE, _LEAST_ERROR = 1.5, 1.0  # of grey levels in the drawing, and of a motion in its pixels
_MEMORY = 0.03  # what the step from the last frame counts for, beside the first frame's evidence
_DEPTH_DOUBT = 0.002  # turns whose mean square, in radians, is below this tell little of depth
_LIP_DOUBT = 0.5  # changes of the mouth's width that are no smile yet
_MOST_TURN = 35  # degrees; beyond it the far side is a guess
_LOST = 0.35  # correlation between two drawings


class LostFace(ValueError):
    pass


class SurfaceTracker:
    """Starts from the (468, 3) mesh in the first frame's pixels, or from the thesis's 17 points."""

    def __init__(self, frame: Pyramid, landmarks: NDArray[Any]) -> None:
        placed = landmarks.astype(float)
        if len(placed) == len(FIDUCIALS):
            placed = warped_face(FIDUCIALS, placed)
        self._rest = normalise_pose(placed)
        self._camera = best_turn(self._rest, placed)  # from the common frame to pixels
        self._shift = (placed - self._rest @ self._camera).mean(axis=0)
        self._amounts = np.zeros((UNITS, 2))
        self._rest_units = motion_units(self._rest)

        flat = _GRID.reshape(-1, 2)
        depths = RBFInterpolator(self._rest[:, :2], self._rest[:, 2], smoothing=300)(flat)
        self._grid = np.column_stack([flat, depths.clip(-70, 120)])
        self._grid_units = motion_units(self._grid)
        outline = cv2.convexHull(self._rest[:, :2].astype(np.float32))
        insets = [cv2.pointPolygonTest(outline, point, True) for point in flat.tolist()]
        self._inner = np.flatnonzero(np.array(insets) > 15)  # no background in their windows
        rows, columns = np.divmod(self._inner, _GRID.shape[1])
        self._spots = np.column_stack([columns, rows]).astype(np.float32) * _PIXELS + _PIXELS // 2

        self._first = self._last = self._draw(frame)
        self._first_detail = self._detail(self._first)
        self._history = [(self._amounts.copy(), self._camera)]

    @property
    def vertices(self) -> NDArray[np.float64]:
        """The mesh in the latest frame, (468, 3) in its pixels."""
        return np.asarray(self._bent(self._rest, self._rest_units) @ self._camera + self._shift)

    def update(self, frame: Pyramid) -> NDArray[np.float64]:
        """Move on to the next frame, and return `vertices`."""
        for levels in (3, 1):
            drawing = self._draw(frame)
            memory, pull = self._evidence(self._last, self._detail(self._last), drawing, levels)
            step = self._correct(memory, pull)
            if abs(step[:_POSE]).max() < 1:
                break
        # Steps alone would drift. The first frame holds the mesh wherever the face still looks so.
        moved = np.zeros_like(step)
        for _ in range(2):
            weights, pull = self._evidence(self._first, self._first_detail, self._draw(frame), 0)
            moved += self._correct(weights + _MEMORY * memory, pull - _MEMORY * memory @ moved)
        drawing, at = self._draw(frame), tuple(self._spots.T[::-1].astype(int))
        products = [cv2.blur(a * b, _WINDOW)[at].sum() for a, b in _pairs(drawing, self._last)]
        if not products[0] > _LOST * np.sqrt(products[1] * products[2]):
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
        depths = np.einsum("tua,ta->u", amounts, unexplained)
        depths /= np.vdot(unexplained, parallax) + _DEPTH_DOUBT * len(lips)
        return self._bent(
            self._rest, self._rest_units, amounts - depths[:, None] * parallax[:, None]
        )

    def _bent(
        self, points: NDArray[Any], units: NDArray[Any], amounts: NDArray[Any] | None = None
    ) -> NDArray[np.float64]:
        amounts = self._amounts if amounts is None else amounts
        return np.asarray(points + units @ amounts @ np.eye(2, 3))

    def _projected(self) -> NDArray[np.float64]:
        points = self._bent(self._grid, self._grid_units) @ self._camera + self._shift
        return np.asarray(points[:, :2].reshape(_GRID.shape))

    def _draw(self, frame: Pyramid) -> Pixels:
        """Return the face's fine detail as if it were at rest, which light hardly changes."""
        pixels, shrink = frame.level_for(float(np.linalg.norm(self._camera[0])) * _STEP / _PIXELS)
        coarse = ((self._projected() + 0.5) / shrink - 0.5).astype(np.float32)
        places = cv2.resize(coarse, None, fx=_PIXELS, fy=_PIXELS, interpolation=cv2.INTER_LINEAR)
        colour = cv2.remap(pixels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        grey = cv2.cvtColor(colour.astype(np.float32), cv2.COLOR_RGB2GRAY) + 8
        detail = cv2.GaussianBlur(grey, (0, 0), 0.7) / cv2.GaussianBlur(grey, (0, 0), 5)
        return np.asarray((128.5 + 127 * np.tanh(3 * (detail - 1))).astype(np.uint8))

    def _detail(self, drawing: Pixels) -> NDArray[np.float64]:
        """Return (spots, 2, 2): how well the drawing shows motion in each direction."""
        x, y = (cv2.Sobel(drawing, cv2.CV_32F, *order, scale=1 / 8) for order in [(1, 0), (0, 1)])
        at = tuple(self._spots.T[::-1].astype(int))
        sums = [cv2.blur(a * b, _WINDOW)[at] for a, b in [(x, x), (x, y), (x, y), (y, y)]]
        return np.asarray(4 * np.stack(sums, axis=-1).reshape(-1, 2, 2) + 1e-3 * np.eye(2))

    def _evidence(
        self, before: Pixels, detail: NDArray[Any], now: Pixels, levels: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the normal equations of the correction that the drawings ask for."""
        found, status, errors = cv2.calcOpticalFlowPyrLK(
            before, now, self._spots, self._spots.copy(), winSize=_WINDOW, maxLevel=levels
        )
        motion = (found - self._spots).astype(float)
        is_found = status[:, 0] > 0
        noise = np.where(is_found, errors[:, 0], 1e3) ** 2 + _NOISE**2
        # A spot that disagrees with most others more likely shows teeth or a hand than skin.
        odd = np.sum((motion - np.median(motion, axis=0)) ** 2, axis=1) / 9
        doubt = noise[:, None, None] * np.linalg.inv(detail) + _LEAST_ERROR**2 * np.eye(2)
        roots = np.linalg.cholesky(np.linalg.inv(doubt * (1 + odd[:, None, None] ** 2))).mT

        # From the image back to the drawing, in which the motion was measured.
        slopes = np.stack([*np.gradient(self._projected(), _PIXELS, axis=(1, 0))], axis=-1)
        slopes = slopes.reshape(-1, 2, 2)[self._inner]
        least = 0.03 * np.sum(self._camera[0] ** 2)  # for skin that is seen edge on
        back = np.linalg.solve(slopes.mT @ slopes + least * np.eye(2), slopes.mT)
        rows = (roots @ back @ self._derivatives()).reshape(2 * len(motion), -1)
        return rows.T @ rows, rows.T @ (roots @ motion[..., None]).ravel()

    def _derivatives(self) -> NDArray[np.float64]:
        """Return (spots, 2, unknowns): each spot's motion in the image for each unknown."""
        units = self._grid_units[self._inner]
        points = self._bent(self._grid[self._inner], units) / 100  # unknowns are then of like size
        moves = np.stack([*(np.cross(axis, points) for axis in np.eye(3)), points], axis=-1)
        flat = self._camera[:, :2].T
        shifts = np.broadcast_to(np.linalg.norm(self._camera[0]) * np.eye(2), (len(points), 2, 2))
        bends = (units[:, None, :, None] * flat[:, None, :2]).reshape(len(points), 2, -1)
        return np.concatenate([flat @ moves, shifts, bends], axis=-1)

    def _correct(self, weights: NDArray[Any], pull: NDArray[Any]) -> NDArray[np.float64]:
        """Take the step that best suits the evidence and a prior of one on each unit's amount."""
        prior = np.r_[np.full(_POSE, 0.05), np.ones(2 * UNITS)]
        rest = np.r_[np.zeros(_POSE), self._amounts.ravel()]
        step = cho_solve(cho_factor(weights + np.diag(prior)), pull - prior * rest)
        self._shift[:2] += np.linalg.norm(self._camera[0]) * step[4:_POSE]
        self._camera = np.exp(step[3] / 100) * cv2.Rodrigues(step[:3] / 100)[0].T @ self._camera
        self._amounts += step[_POSE:].reshape(UNITS, 2)
        return np.asarray(step)


def _pairs(first: Pixels, second: Pixels) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    a, b = (each.astype(np.float32) - 128 for each in (first, second))
    return [(a, b), (a, a), (b, b)]
