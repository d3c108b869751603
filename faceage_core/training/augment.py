"""Random changes to training pictures, after the ways in which real photos differ."""

import cmath
import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.squares import Square
from faceage_core.io.images import Pixels

_LUMA = np.array([0.299, 0.587, 0.114])
_SEPIA = np.array([0.14, 0.0, -0.2])


def log_uniform(rng: np.random.Generator, least: float, most: float) -> float:
    return math.exp(rng.uniform(math.log(least), math.log(most)))


def jitter(
    square: Square, rng: np.random.Generator, shift: float, zoom: float, turn: float
) -> Square:
    """Move a square at random, with deviations in sides, in log size and in degrees."""
    x, y, scale, angle = (
        rng.standard_normal(4).clip(-2.5, 2.5) * (shift, shift, zoom, turn)
    ).tolist()
    side = square.side * cmath.exp(complex(scale, math.radians(angle)))
    return Square(square.centre + square.side * complex(x, y), side)


def recolour(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Vary saturation, colour cast, contrast and gamma; a quarter become grey or sepia."""
    cast = rng.normal(0, rng.choice([0.02, 0.08]), 3)
    saturation = rng.uniform(0.5, 1.3)
    if rng.random() < 0.25:
        saturation, cast = 0, _SEPIA * max(rng.uniform(-1, 1), 0)
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
    contrast = log_uniform(rng, 0.6, 1.3)
    offset = np.full((3, 1), 120 * (1 - contrast) + rng.normal(0, 16))
    pixels = np.asarray(
        cv2.transform(pixels, np.hstack([contrast * (1 + cast[:, None]) * mixing, offset]))
    )
    curve = 255 * np.linspace(0, 1, 256) ** log_uniform(rng, 0.7, 1.45)
    return np.asarray(cv2.LUT(pixels, curve.round().astype(np.uint8)))


def dim(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Take away most of the light, more so on one side."""
    gains = log_uniform(rng, 0.22, 0.75) * np.exp(rng.normal(0, 0.3, (2, 2)))
    light = cv2.resize(np.minimum(255 * gains, 255).astype(np.uint8), pixels.shape[1::-1])
    return np.asarray(cv2.multiply(pixels, cv2.merge([light] * 3), scale=1 / 255))


def vary(pixels: Pixels, rng: np.random.Generator, most_shrink: float) -> Pixels:
    """Change the colours, sometimes the light, and the quality."""
    pixels = recolour(pixels, rng)
    if rng.random() < 0.12:
        pixels = dim(pixels, rng)
    return degrade(pixels, rng, most_shrink)


def crop_tightly(pixels: Pixels, rng: np.random.Generator, most: float) -> Pixels:
    """Repeat the edge over up to this share of each side, as if the photo ended there."""
    top, bottom, left, right = (rng.uniform(0.3, 1, 4) * most * len(pixels)).astype(int).tolist()
    inner = pixels[top : len(pixels) - bottom, left : len(pixels) - right]
    border = cv2.BORDER_REPLICATE if rng.random() < 0.8 else cv2.BORDER_CONSTANT
    return np.asarray(cv2.copyMakeBorder(inner, top, bottom, left, right, border))


def degrade(pixels: Pixels, rng: np.random.Generator, most_shrink: float) -> Pixels:
    """At random: lose resolution, shake, lose focus, or sharpen; add grain; compress."""
    size, kind = pixels.shape[1::-1], rng.random()
    result: cv2.typing.MatLike = pixels
    if kind < 0.25:
        scale = 1 / log_uniform(rng, 1.2, most_shrink)
        result = cv2.resize(result, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    elif kind < 0.31:
        result = cv2.blur(
            result, rng.permutation([1, 2 * int(rng.uniform(1, most_shrink + 1)) + 1]).tolist()
        )
    elif kind < 0.4:
        result = cv2.GaussianBlur(result, (0, 0), log_uniform(rng, 0.5, most_shrink / 2))
    elif kind < 0.5:
        gain = rng.uniform(0.3, 1.2)
        result = cv2.addWeighted(result, 1 + gain, cv2.GaussianBlur(result, (5, 5), 1), -gain, 0)
    if rng.random() < 0.25:
        start = rng.integers(len(_grain()) - result.size)
        grain = _grain()[start : start + result.size].reshape(result.shape)
        if rng.random() < 0.6:
            grain = np.repeat(grain[..., :1], 3, axis=2)
        strength = log_uniform(rng, 1.5, 10) / 32
        result = cv2.addWeighted(result, 1, grain, strength, -128 * strength)
    if rng.random() < 0.3:
        _, data = cv2.imencode(
            ".jpg", result, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))]
        )
        result = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(result, size))


def occlude(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Cover up to a sixth of the picture with a rectangle of one colour."""
    height, width = (rng.uniform(0.1, 0.4, 2) * pixels.shape[:2]).astype(int)
    top, left = rng.integers(np.subtract(pixels.shape[:2], (height, width)))
    pixels = pixels.copy()
    pixels[top : top + height, left : left + width] = rng.integers(256) * rng.uniform(0.7, 1, 3)
    return pixels


@cache
def _grain() -> NDArray[np.uint8]:
    return np.random.default_rng(0).normal(128.5, 32, 2**20).clip(0, 255).astype(np.uint8)
