"""Errors in degrees, viewers' differences and stimuli's complexity (Alnajar 2016, 7.3.3)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import gammaln, logsumexp

from faceage_core import kernels
from faceage_core.gaze.trials import Array, as_points, usable
from faceage_core.io.images import ImageSource, read_grey

_SMOOTHING = 0.15  # of everyone's spread; a few fixations alone would give needle-thin densities
_NODES = 7  # of Gauss-Hermite quadrature, along each axis
_SHAPES = (0.05, 20)


@dataclass(frozen=True, slots=True)
class Screen:
    """A screen of that many square pixels, with the eye straight in front of its centre.

    `physical_width` and `distance` are in any one unit.
    """

    width: float
    height: float
    physical_width: float
    distance: float

    def __post_init__(self) -> None:
        if not all(
            0 < size < math.inf
            for size in (self.width, self.height, self.physical_width, self.distance)
        ):
            raise ValueError(f"a screen's sizes and distance must be positive: {self}")

    def degrees(self, points: ArrayLike, others: ArrayLike) -> Array:
        """Return the angle at the eye between each of (n, 2) points and its counterpart."""
        depth = self.distance * self.width / self.physical_width
        first, second = (
            np.insert(
                as_points("points", each) - (self.width / 2, self.height / 2), 2, depth, axis=1
            )
            for each in (points, others)
        )
        sines = np.linalg.norm(np.cross(first, second), axis=1)
        return np.asarray(np.degrees(np.arctan2(sines, np.vecdot(first, second))))


def heterogeneity(patterns: Sequence[ArrayLike], components: int = 3) -> float:
    """Return the mean symmetric KL divergence between Gaussian mixtures of viewers' (n, 2) points.

    It is NaN with fewer than two viewers.
    """
    checked = (as_points("a pattern", pattern) for pattern in patterns)
    sets = [kept for points in checked if len(kept := points[usable(points)])]
    if len(sets) < 2:
        return math.nan
    centre, unit = (
        np.concatenate(sets).mean(axis=0),
        math.sqrt(np.concatenate(sets).var(axis=0).mean()),
    )
    if not unit:
        return 0.0
    mixtures = [kernels.gaussian_mixture((points - centre) / unit, components) for points in sets]
    weights, means, covariances = map(np.array, zip(*mixtures, strict=True))
    roots = np.linalg.cholesky(covariances + _SMOOTHING**2 * np.eye(2))
    whitening, log_peaks = np.linalg.inv(roots), np.log(weights / np.linalg.det(roots))

    nodes, shares = np.polynomial.hermite_e.hermegauss(_NODES)
    grid = np.array(np.meshgrid(nodes, nodes)).reshape(2, -1)
    shares = np.outer(shares, shares).ravel() / (2 * np.pi)
    total = 0.0
    for own in range(len(sets)):
        samples = np.hstack(list(means[own, ..., None] + roots[own] @ grid))
        squares = np.square(whitening @ (samples - means[..., None])).sum(axis=2)
        densities = logsumexp(log_peaks[..., None] - squares / 2, axis=1)
        total += ((densities[own] - densities) @ np.outer(weights[own], shares).ravel()).sum()
    return float(2 * total / (len(sets) * (len(sets) - 1)))


def image_complexity(image: ImageSource, sigma: float = 1.0) -> tuple[float, float]:
    """Return the scale beta and the shape gamma of exp(-|x / beta| ** gamma), fitted by moments.

    x is the picture's Gaussian derivative along either axis, in full ranges a pixel. Both numbers
    rise from one object on a plain ground to a cluttered scene, and are NaN for a blank picture.
    """
    smooth = cv2.GaussianBlur(read_grey(image).astype(np.float32) / 255, (0, 0), sigma)
    slopes = np.array(
        [cv2.Sobel(smooth, -1, *order, ksize=1, scale=0.5) for order in [(1, 0), (0, 1)]]
    )
    if (mean := float(abs(slopes).mean())) < 1e-7:
        return math.nan, math.nan

    def log_ratio(shape: float) -> float:
        return float(2 * gammaln(2 / shape) - gammaln(1 / shape) - gammaln(3 / shape))

    least, most = map(log_ratio, _SHAPES)
    wanted = min(max(math.log(mean**2 / np.square(slopes).mean()), least), most)
    shape = float(brentq(lambda shape: log_ratio(shape) - wanted, *_SHAPES))
    return mean * math.exp(gammaln(1 / shape) - gammaln(2 / shape)), shape
