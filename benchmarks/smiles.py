"""Synthetic clips: a real face, warped by a known smile and known head motion.

An `Actor`'s smile is a sum of Gaussian pulls, which shares nothing with the tracker's volumes.
A `BlendedActor`'s is the person's own, with teeth and wrinkles. The face's depth has random bumps
that the tracker does not know, and each frame gets noise.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from faceage_core import find_faces
from faceage_core.dynamics.face_model import VERTICES, best_turn, normalise_pose

# Place and reach in the common frame, and the pull there, for the face's right side in the image.
PULLS = [
    ((42, 106), 24, (10, -8, 3)),  # the lip corner
    ((62, 55), 28, (3, -6, -2)),  # the cheek
    ((52, -14), 16, (0, 2.5, 0)),  # the upper lid
    ((48, -42), 22, (0, -2.5, 0)),  # the brow
    ((85, 8), 20, (-1.5, -2.5, 0)),  # beside the eye
    ((10, 138), 24, (2, 3, 0)),  # the lower lip
]
RIGID = (33, 133, 362, 263, 168, 6, 197, 127, 356, 10)  # landmarks that a smile hardly moves
SKULL = (*RIGID, 5, 195, 151, 109, 338, 67, 297, 103, 332, 54, 284, 162, 389, 234, 454)
SIDE, RATE, COARSE = 320, 30, 4


class Clip(NamedTuple):
    times: np.ndarray
    frames: np.ndarray
    vertices: np.ndarray  # the true ones


def smile_curve(rest=8, onset=14, apex=16, offset=18):
    """Return each frame's strength, and the frames that start and end the onset and the offset."""
    corners = np.cumsum([rest, onset, apex, offset])
    ramps = np.interp(np.arange(corners[-1] + 8), corners, [0, 1, 1, 0])
    return (1 - np.cos(np.pi * ramps)) / 2, corners


class Actor:
    def __init__(self, photo, seed=0):
        self.photo, self.rng = np.asarray(photo), np.random.default_rng(seed)
        placed = find_faces(self.photo)[0].landmarks[:VERTICES].astype(float)
        rest = normalise_pose(placed)
        for spot, height in zip(self.rng.choice(rest, 8), self.rng.normal(0, 3, 8), strict=True):
            rest[:, 2] += height * _bump(rest, spot[:2], 35)
        self.rest, self.camera = rest, best_turn(normalise_pose(placed), placed)
        self.shift = (placed - rest @ self.camera).mean(axis=0)
        flat = np.mgrid[-220:221:COARSE, -170:271:COARSE].T.reshape(-1, 2)
        depths = RBFInterpolator(rest[:, :2], rest[:, 2], smoothing=100)(flat).clip(-70, 100)
        self.surface = np.column_stack([flat, depths])

    def play(self, strengths, head=1.0):
        """With `head` at one, the head turns up to 10 degrees each way, nears by 8%, and shifts."""
        times = np.arange(len(strengths)) / RATE
        waves = (
            head * np.sin(times[:, None] * self.rng.uniform(2, 4, 6)) * self.rng.choice([-1, 1], 6)
        )
        frames, meshes = [], []
        for strength, wave in zip(strengths, waves, strict=True):
            turn = cv2.Rodrigues(np.radians(wave[:3] * (6, 10, 8)))[0]
            camera = (
                0.8 * (1 + 0.08 * wave[3]) * turn @ self.camera / np.linalg.norm(self.camera[0])
            )
            shift = (SIDE / 2 + 12 * wave[4], SIDE / 2 - 40 + 8 * wave[5], 0)
            meshes.append(self._bent(self.rest, strength) @ camera + shift)
            shown = self._bent(self.surface, strength) @ camera + shift
            frames.append(self._film(self._render(shown, strength)))
        return Clip(times, np.array(frames), np.array(meshes))

    def _bent(self, points, strength):
        return smiling(points, strength)

    def _colours(self, places, strength):
        return _sample(self.photo, places, cv2.INTER_CUBIC)

    def _film(self, frame):
        return (frame + self.rng.normal(0, 2, (SIDE, SIDE, 1))).clip(0, 255).astype(np.uint8)

    def _render(self, shown, strength):
        side = round(len(shown) ** 0.5)
        shown, source = (
            each[:, :2].reshape(side, side, 2).astype(np.float32)
            for each in (shown, self.surface @ self.camera + self.shift)
        )
        pixels = np.mgrid[:SIDE, :SIDE].T.astype(np.float32)
        places = np.full_like(pixels, side / 2)
        for _ in range(25):  # find the surface point that each pixel shows
            places = (places + (pixels - _sample(shown, places)) / (1.3 * COARSE)).clip(0, side - 1)
        return self._colours(_sample(source, places), strength)


class BlendedActor(Actor):
    """Goes from one photo to another of the same person, along the optical flow between them."""

    def __init__(self, neutral, smile, seed=0):
        super().__init__(neutral, seed)
        own, other = (find_faces(each)[0].landmarks for each in (neutral, smile))
        matrix, _ = cv2.estimateAffinePartial2D(
            other[list(RIGID), :2], own[list(RIGID), :2], method=cv2.LMEDS
        )
        # People turn by up to 6 degrees between their photos. The flow shows that turn from the
        # front, and without its part in depth the truth would count it as a deformation.
        turn = best_turn(own[list(SKULL)], other[list(SKULL)])
        self.depth_change = turn[:, 2] / np.linalg.norm(turn[:, 2]) - (0, 0, 1)
        self.smile = cv2.warpAffine(smile, matrix, neutral.shape[1::-1], flags=cv2.INTER_CUBIC)
        solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        solver.setFinestScale(0)
        greys = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (neutral, self.smile))
        # Blurred, so that the flow folds nowhere and every pixel has one source.
        self.flow = cv2.GaussianBlur(solver.calc(*greys, None), (0, 0), 4)

    def take_turn_from_flow(self):
        """Estimate the head's turn in another way: as that which best explains the skull's flow."""
        skull = self.rest[list(SKULL)] @ self.camera + self.shift
        (moves,) = _sample(self.flow, skull[None, :, :2].astype(np.float32))
        x, y, z = (skull - skull.mean(axis=0)).T
        zero, one = 0 * x, 0 * x + 1
        # Yaw, pitch, roll, growth and two shifts.
        causes = np.block([[z, zero], [zero, z], [-y, x], [x, y], [one, zero], [zero, one]])
        yaw, pitch, *_ = np.linalg.lstsq(causes.T, moves.T.ravel())[0]
        self.depth_change = np.array([-yaw, -pitch, 0])

    def _bent(self, points, strength):
        in_photo = (points @ self.camera + self.shift)[None, :, :2].astype(np.float32)
        (moves,) = _sample(self.flow, in_photo)
        moves = np.column_stack([moves, points @ self.camera @ self.depth_change])
        return points + strength * moves @ np.linalg.inv(self.camera)

    def _colours(self, places, strength):
        later = _sample(self.smile, places + _sample(self.flow, places), cv2.INTER_CUBIC)
        return (1 - strength) * super()._colours(places, strength) + strength * later

    def _film(self, frame):
        light = 1 + self.rng.normal(0, 0.01)
        _, data = cv2.imencode(".jpg", super()._film(light * frame), [cv2.IMWRITE_JPEG_QUALITY, 70])
        return cv2.imdecode(data, cv2.IMREAD_COLOR)


def _sample(values, places, method=cv2.INTER_LINEAR):
    return cv2.remap(values, places, None, method, borderMode=cv2.BORDER_REPLICATE)


def _bump(points, centre, reach):
    return np.exp(-np.sum((points[:, :2] - centre) ** 2, axis=1) / (2 * reach**2))


def smiling(points, strength):
    pulls = (
        np.outer(_bump(points, (side * x, y), reach), np.multiply(pull, (side, 1, 1)))
        for (x, y), reach, pull in PULLS
        for side in (-1, 1)
    )
    return points + strength * sum(pulls)
