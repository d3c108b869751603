"""Turning the eyes in real photos: a little by warping them, and far by painting new eyeballs.

Everything is computed for a batch of strips at once. Arrays broadcast to (N, rows, 2, columns),
with an axis for the strip's two halves, and places are those of `canvases`.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from faceage_core.training.recipes.eyes.canvases import Canvases

Floats = NDArray[np.floating[Any]]

EYEBALL = 0.165  # from an eyeball's centre to its iris, in eye distances
UPPER_LID, LOWER_LID = 1.15, 0.6  # how far they move when the iris moves up or down by 1

_IRIS_RADIUS = 0.094
_SKIN_REACH, _LID_REACH = 0.17, 0.07  # how far a move up or down, and one sideways, drags the skin


def for_each_eye(values: NDArray[Any]) -> Floats:
    """Make (N,) or (N, 2) values broadcast over the strips."""
    return values.astype(np.float32).reshape(len(values), 1, -1, 1)


class Lids(NamedTuple):
    """The lids' edges in the column of each pixel."""

    across: Floats  # -1 and 1 at the eye's corners
    bulge: Floats  # 1 in the middle, and 0 from the corners on
    upper: Floats
    lower: Floats

    @classmethod
    def at(cls, x: Floats, outlines: NDArray[np.complex64]) -> Self:
        """Fit a cubic through both corners to each lid's points."""
        outer, inner = outlines[..., :1], outlines[..., 8:9]
        middle = (outer + inner) / 2
        half_width = np.maximum(abs(outer.real - inner.real) / 2, 0.05)
        slope = ((outer - middle).imag * np.sign((outer - middle).real)) / half_width
        across = (x - for_each_eye(middle.real)) / for_each_eye(half_width)
        bulge = np.maximum(1 - across**2, 0)
        line = for_each_eye(middle.imag) + for_each_eye(slope * half_width) * across
        edges = []
        for points in (outlines[..., 9:] - middle, outlines[..., 1:8] - middle):
            place = (points.real / half_width).clip(-1, 1)
            rise = points.imag - slope * points.real
            terms = np.stack([1 - place**2, place - place**3], axis=-1)
            normal = terms.mT @ terms + 1e-3 * np.eye(2)
            height, skew = np.linalg.solve(normal, terms.mT @ rise[..., None])[..., 0].transpose(
                2, 0, 1
            )
            edges.append(line + bulge * (for_each_eye(height) + for_each_eye(skew) * across))
        return cls(across, bulge, edges[0], np.maximum(*edges))

    def moved(self, upper_drop: Floats, lower_drop: Floats) -> Self:
        """Lower the lids by (N,) distances. The upper one stops where it meets the lower."""
        lower = self.lower + self.bulge * for_each_eye(lower_drop)
        upper = np.minimum(self.upper + self.bulge * for_each_eye(upper_drop), lower)
        return self._replace(upper=upper, lower=lower)


def warp(x: Floats, y: Floats, old: Lids, new: Lids, sideways: Floats) -> tuple[Floats, Floats]:
    """Return where each pixel comes from, if the lids move and the irises go (N,) `sideways`."""
    share = ((y - new.upper) / (new.lower - new.upper + 1e-4)).clip(0, 1)
    drop = (new.upper - old.upper) * (1 - share) + (new.lower - old.lower) * share
    outside = np.maximum(np.maximum(new.upper - y, y - new.lower), 0)
    between_corners = ((1.05 - abs(new.across)) / 0.4).clip(0, 1)
    slide = for_each_eye(sideways) * between_corners * np.maximum(1 - outside / _LID_REACH, 0)
    return x - slide, y - drop * np.maximum(1 - outside / _SKIN_REACH, 0)


class Tones(NamedTuple):
    """Grey levels, of shape (N, 2) or (N,)."""

    iris: Floats
    white: Floats
    under_eye: Floats
    skin: Floats


def paint_eyeballs(
    pixels: Floats,
    places: tuple[Floats, Floats],
    lids: Lids,
    faces: Canvases,
    tones: Tones,
    directions: NDArray[np.complexfloating[Any, Any]],
    rng: np.random.Generator,
) -> Floats:
    """Paint eyes that look in these directions into faces that looked at the camera.

    There, each iris lay right in front of its eyeball's centre, however the head was turned.
    """

    def uniform(low: float, high: float) -> Floats:
        return for_each_eye(rng.uniform(low, high, len(pixels)))

    x, y = places
    softness = uniform(0.012, 0.04)
    size = for_each_eye(faces.true_apart)
    centres = faces.irises[..., 0] + (EYEBALL * faces.true_apart * directions)[:, None]
    right, down = x - for_each_eye(centres.real), y - for_each_eye(centres.imag)
    along = right * for_each_eye(directions.real) + down * for_each_eye(directions.imag)
    foreshortening = for_each_eye(1 / (1 - abs(directions) ** 2))
    from_centre = np.sqrt(right**2 + down**2 + along**2 * foreshortening)

    def inside(distance: Floats) -> Floats:
        return (distance / softness + 0.5).clip(0, 1)

    radius = _IRIS_RADIUS * size * uniform(0.88, 1.14)
    white = for_each_eye(tones.white) * uniform(0.95, 1.35)
    dark = np.minimum(for_each_eye(tones.iris) * uniform(0.6, 1.1), 0.6 * white)
    iris = dark + (white - dark) * 0.55 * uniform(0, 1) ** 3 * inside(0.85 * radius - from_centre)
    iris += (0.7 * dark - iris) * inside(radius * uniform(0.25, 0.55) - from_centre)
    ball = white * (1 - uniform(0.1, 0.5) * (1 - lids.bulge) + uniform(-0.15, 0.15) * lids.across)
    ball = ball + (iris - ball) * inside(radius - from_centre)
    under_lashes = np.maximum(1 - (y - lids.upper) / uniform(0.03, 0.09), 0).clip(max=1)
    ball -= (ball - 0.7 * dark) * uniform(0.3, 0.9) * under_lashes
    glint = (right - uniform(-0.05, 0.05)) ** 2 + (down - uniform(-0.05, 0.02)) ** 2
    ball += white * uniform(-0.6, 1.3).clip(0) * np.exp(-glint / uniform(0.008, 0.02) ** 2)

    margin = 0.005  # so that nothing of the old iris is left along the lids
    opening = inside(y - lids.upper + margin) * inside(lids.lower - y + margin)
    opening *= (4 * lids.bulge).clip(max=1)
    return pixels + (ball - pixels) * opening
