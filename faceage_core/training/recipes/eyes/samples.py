"""Random batches of eye strips, with their labels."""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.eye_net import EYE_FRAMING
from faceage_core.faces.squares import Points, Square, as_pairs
from faceage_core.training.augment import degrade
from faceage_core.training.occluders import put_on_sunglasses
from faceage_core.training.recipes.eyes import redirect
from faceage_core.training.recipes.eyes.canvases import PIXELS_APART, SHAPE
from faceage_core.training.recipes.eyes.labels import Directions, Labelled
from faceage_core.training.recipes.eyes.redirect import EYEBALL, Floats, Lids, for_each_eye

BATCH = 128

_ROWS, _COLUMNS = EYE_FRAMING.shape
_STEP = (EYE_FRAMING.view or 1) / _COLUMNS
_X = (np.arange(_COLUMNS, dtype=np.float32).reshape(2, -1) - (_COLUMNS - 1) / 2) * _STEP
_Y = (np.arange(_ROWS, dtype=np.float32).reshape(-1, 1, 1) - (_ROWS - 1) / 2) * _STEP
_SIDES = np.array([[-1], [1]], np.float32)
_CANVAS = Square(complex(SHAPE[1] - 1, SHAPE[0] - 1) / 2, PIXELS_APART)
_ANCHORS = np.array([-0.5, 0.5, 0.6j, -0.4 + 1.1j, 0.4 + 1.1j])
_MOST_SHRINK = 4.5


class Samples(NamedTuple):
    pixels: Floats  # (N, 40, 2, 80)
    directions: Directions
    trust: Floats  # (N, 2): the weights of each direction's x and y
    visible: Floats
    people: NDArray[np.intp]

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Nudges(NamedTuple):
    """How far eyes are warped, as deviations of their direction's sines, and what share of them."""

    sideways: float
    vertical: float
    share: float = 0.75


class Style(NamedTuple):
    clutter: bool  # whether some samples get spectacles, or lose the sight of one eye
    nudges: Nudges  # of the portraits that look at the camera


def batch(strips: Labelled, portraits: Labelled, style: Style, rng: np.random.Generator) -> Samples:
    """Draw `BATCH` samples, with a fixed number of each kind."""
    samples = Samples.joined(
        nudged(portraits.draw("at camera", 36, rng), style.nudges, rng, trust=0.7),
        painted(portraits.draw("clear", 20, rng), rng),
        unchanged(portraits.draw("away", 16, rng), rng, trust=(0.45, 0.2)),
        unchanged(portraits.draw("hidden", 4, rng), rng, trust=(0, 0), visible=0),
        shut(portraits.draw("clear", 3, rng), rng),
        covered(portraits.draw("at camera", 5, rng), rng),
    )
    # Columbia's directions lie on a grid, to which the net would snap without the nudges.
    drawn = strips.draw("known", BATCH - len(samples.pixels), rng)
    known = nudged(drawn, Nudges(0.035, 0.055), rng)._replace(people=drawn.people)
    return Samples.joined(
        samples._replace(pixels=photographed(samples.pixels, rng, style.clutter, are_sharp=False)),
        known._replace(pixels=photographed(known.pixels, rng, style.clutter, are_sharp=True)),
    )


def reshaped(count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return the pixels' places for other shapes of face, which hide who it is."""
    size, height, apart, slant, brows, cheeks = map(
        for_each_eye, rng.standard_normal((6, count)).clip(-2, 2)
    )
    right = (_X - _SIDES / 2) * np.exp(0.07 * size)
    down = _Y * np.exp(0.07 * size + 0.055 * height)
    down = down + 0.35 * (brows * np.minimum(down + 0.1, 0) + cheeks * np.maximum(down - 0.1, 0))
    return right + _SIDES * (0.5 + 0.02 * apart), down + 0.07 * slant * _SIDES * right


class View:
    """Where a strip's pixels lie on each canvas, as the landmark net's errors would frame it."""

    def __init__(
        self, count: int, rng: np.random.Generator, iris_moves: Directions | float = 0
    ) -> None:
        error = np.exp(rng.normal(0, 0.4, count)) * rng.standard_normal((6, count))
        # The landmarks' irises follow the true ones only in part.
        centre = 0.02 * (error[0] + 1j * error[1]) + iris_moves * rng.uniform(0, 1, count)
        self.turn = np.exp(0.035j * error[2])
        across = self.turn * np.exp(0.035 * error[3])
        down = 1j * across * np.exp(0.04 * error[4] + 0.02j * error[5])
        x, y = reshaped(count, rng)
        self.x, self.y = (
            for_each_eye(part(centre))
            + for_each_eye(part(across)) * x
            + for_each_eye(part(down)) * y
            for part in (np.real, np.imag)
        )

    def samples(
        self, pixels: Floats, directions: Directions, trust: object, visible: float = 1
    ) -> Samples:
        ones = np.ones(len(pixels))
        trusts = ones[:, None] * np.ones(2) * np.asarray(trust)
        return Samples(
            pixels, directions / self.turn, trusts, visible * ones, np.zeros(len(ones), int)
        )

    def lids(self, faces: Labelled) -> Lids:
        """The view is all but level, so its middle row stands for each column."""
        return Lids.at(self.x[:, _ROWS // 2, None], faces.faces.outlines)


def unchanged(
    faces: Labelled, rng: np.random.Generator, trust: tuple[float, float], visible: float = 1
) -> Samples:
    view = View(len(faces.directions), rng)
    return view.samples(cut(faces.faces.pixels, view.x, view.y), faces.directions, trust, visible)


def nudged(faces: Labelled, nudges: Nudges, rng: np.random.Generator, trust: float = 1) -> Samples:
    """Warp the eyes to a nearby direction."""
    count = len(faces.directions)
    right, down = rng.standard_normal((2, count)).clip(-2.2, 2.2) * (
        rng.random(count) < nudges.share
    )
    turns = nudges.sideways * right + 1j * nudges.vertical * down
    moves = EYEBALL * faces.faces.true_apart * turns
    view = View(count, rng, moves)
    old = view.lids(faces)
    new = old.moved(redirect.UPPER_LID * moves.imag, redirect.LOWER_LID * moves.imag)
    pixels = cut(faces.faces.pixels, *redirect.warp(view.x, view.y, old, new, moves.real))
    return view.samples(pixels, faces.directions + turns, trust)


def painted(faces: Labelled, rng: np.random.Generator) -> Samples:
    """Paint eyes that look anywhere within reach of the head's direction."""
    count, nose = len(faces.directions), faces.faces.nose
    right, down = rng.standard_normal((2, count)).clip(-2, 2)
    directions = rng.uniform(0.4, 1, count) * nose + 0.27 * right + 0.19j * down
    directions /= np.maximum(abs(directions) / 0.85, 1)
    moves = EYEBALL * faces.faces.true_apart * directions
    view = View(count, rng, moves)
    old = view.lids(faces)
    # Lids follow the eyes down more than up, and they also widen and narrow by themselves.
    follows = moves.imag * np.where(moves.imag > 0, 1, 0.7) * rng.uniform(0.6, 1.1, count)
    upper_drop = redirect.UPPER_LID * follows + rng.normal(0, 0.008, count)
    new = old.moved(upper_drop, redirect.LOWER_LID * follows + rng.normal(0, 0.004, count))
    pixels = cut(faces.faces.pixels, *redirect.warp(view.x, view.y, old, new, np.zeros(count)))
    pixels = redirect.paint_eyeballs(
        pixels, (view.x, view.y), new, faces.faces, faces.tones, directions, rng
    )
    return view.samples(pixels, directions, trust=0.6)


def shut(faces: Labelled, rng: np.random.Generator) -> Samples:
    count = len(faces.directions)
    view = View(count, rng)
    old = view.lids(faces)
    new = old.moved(np.ones(count), rng.uniform(-0.03, 0.01, count))
    pixels = cut(faces.faces.pixels, *redirect.warp(view.x, view.y, old, new, np.zeros(count)))
    return view.samples(pixels, faces.directions, trust=0, visible=0)


def covered(faces: Labelled, rng: np.random.Generator) -> Samples:
    """Hide both eyes behind sunglasses or fingers, or just one, which leaves the gaze to see."""
    visible = np.zeros(len(faces.directions))
    anchors = _CANVAS.centre + _CANVAS.side * _ANCHORS
    for row, canvas in enumerate(faces.faces.pixels):
        if rng.random() < 0.45:
            bare = canvas.copy()
            put_on_sunglasses(canvas, anchors, rng)
            mirrored_scene = np.roll(bare[::-1], rng.integers(SHAPE), axis=(0, 1))
            lenses = cv2.addWeighted(canvas, 1, mirrored_scene, rng.uniform(0, 0.35), 0)
            canvas[:] = cv2.GaussianBlur(np.where(canvas == bare, bare, lenses), (3, 3), 0)
            continue
        eyes = rng.permutation(anchors[:2])[: rng.integers(1, 3)]
        for eye in eyes:
            _draw_fingers(canvas, eye, float(faces.tones.skin[row]), rng)
        visible[row] = len(eyes) == 1
    samples = unchanged(faces, rng, trust=(0, 0))
    return samples._replace(visible=visible)


def cut(canvases: NDArray[np.uint8], x: Floats, y: Floats) -> Floats:
    """Return the grey levels at these places, all in one call, for up to 370 canvases."""
    rows, columns = SHAPE
    tops = for_each_eye(rows * np.arange(len(canvases)))
    x = (x * PIXELS_APART + _CANVAS.centre.real).clip(0, columns - 1)
    y = (y * PIXELS_APART + _CANVAS.centre.imag).clip(0, rows - 1) + tops
    map_x, map_y = (each.reshape(-1, _COLUMNS) for each in (x, y))
    pixels = cv2.remap(canvases.reshape(-1, columns), map_x, map_y, cv2.INTER_LINEAR)
    return np.asarray(pixels, np.float32).reshape(x.shape)


def plain_strips(canvases: NDArray[np.uint8]) -> Floats:
    """Return the strips as `analyze` would cut them."""
    shape = (len(canvases), _ROWS, *_X.shape)
    return cut(canvases, np.broadcast_to(_X, shape), np.broadcast_to(_Y, shape))


def photographed(
    pixels: Floats, rng: np.random.Generator, clutter: bool, are_sharp: bool
) -> Floats:
    """Vary the light, add reflections as on glasses, and lower the quality."""
    count = len(pixels)
    coarse = rng.normal(0, 1, (3, 7, count)) * rng.uniform(0, 0.3, count)
    light = cv2.resize(coarse.astype(np.float32), (_COLUMNS, _ROWS), interpolation=cv2.INTER_CUBIC)
    light = light.transpose(2, 0, 1).reshape(pixels.shape)
    gamma = for_each_eye(np.exp(rng.normal(0, 0.25, count)))
    exposure = for_each_eye(rng.normal(-0.1, 0.25, count))
    pixels = 255 * np.exp(gamma * np.log((pixels + 1) / 256) + light + exposure)
    strips = pixels.clip(0, 255).astype(np.uint8).reshape(count, _ROWS, _COLUMNS)
    for strip in strips:
        if clutter and rng.random() < 0.25:
            _draw_spectacles(strip, rng)
        if clutter and rng.random() < 0.07:
            _blot_out_one_eye(strip, rng)
        if rng.random() < 0.2:
            _add_reflections(strip, rng)
        if rng.random() < (0.4 if are_sharp else 0.15):
            strip[:] = _as_from_a_webcam(strip, rng)
        elif rng.random() < (0.7 if are_sharp else 0.4):
            strip[:] = degrade(np.dstack([strip] * 3), rng, _MOST_SHRINK)[..., 1]
    return strips.reshape(pixels.shape).astype(np.float32)


def _as_from_a_webcam(strip: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """Shrink, blur, add noise and compress, all in one picture, as `degrade` seldom does."""
    scale = rng.uniform(0.35, 0.8)
    small = cv2.resize(strip, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.3, 1.1))
    noisy = (small + rng.normal(0.5, rng.uniform(1, 6), small.shape)).clip(0, 255).astype(np.uint8)
    _, data = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])
    small = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
    return np.asarray(cv2.resize(small, (_COLUMNS, _ROWS)))


def _in_strip(places: Points) -> NDArray[np.int32]:
    """From places on a canvas to the x and y of a strip's pixels."""
    return as_pairs(places / _STEP + complex(_COLUMNS, _ROWS) / 2).astype(np.int32)


def _draw_spectacles(strip: NDArray[np.uint8], rng: np.random.Generator) -> None:
    """Draw two rims, from oval to nearly square, which may cross the lids."""
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 24))
    rim = circle / (circle.real**4 + circle.imag**4) ** rng.uniform(0, 0.25)
    rim = rng.uniform(0.34, 0.45) * rim.real + 1j * rng.uniform(0.16, 0.32) * rim.imag
    middle = complex(rng.normal(0, 0.05), rng.normal(0.05, 0.05))
    rims = _in_strip(middle + rim + _SIDES * rng.uniform(0.46, 0.54))
    level = float(strip.mean()) * rng.choice([0.15, 0.3, 0.6, 1.5])
    drawn, thickness = strip.copy(), int(rng.choice([1, 2, 3, 5]))
    cv2.polylines(drawn, list(rims), True, (level,), thickness, cv2.LINE_AA)
    opacity = rng.uniform(0.5, 1)
    cv2.addWeighted(drawn, opacity, strip, 1 - opacity, 0, strip)


def _blot_out_one_eye(strip: NDArray[np.uint8], rng: np.random.Generator) -> None:
    half = np.hsplit(strip, 2)[rng.integers(2)]
    patches = rng.normal(half.mean(), half.std(), rng.integers(1, 9, 2)).clip(0, 255)
    half[:] = cv2.resize(patches, half.shape[::-1])


def _add_reflections(strip: NDArray[np.uint8], rng: np.random.Generator) -> None:
    glare = np.zeros_like(strip)
    left = complex(*rng.normal((-0.5, -0.03), (0.12, 0.07)))
    axes = np.add(rng.exponential(3, 2).astype(int), (1, 0)).tolist()
    for centre in _in_strip(np.array([left, left + rng.normal(1, 0.05)])).tolist():
        level, angle = rng.uniform(20, 130), rng.uniform(0, 180)
        cv2.ellipse(glare, centre, axes, angle, 0, 360, (level,), cv2.FILLED)
    cv2.add(strip, cv2.GaussianBlur(glare, (3, 3), 0), strip)


def _draw_fingers(
    canvas: NDArray[np.uint8], eye: complex, skin: float, rng: np.random.Generator
) -> None:
    along = PIXELS_APART * np.exp(1j * rng.uniform(0, np.pi))
    width = rng.uniform(0.2, 0.32)
    hand, crease = canvas.copy(), rng.uniform(0.4, 1)
    for place in np.arange(-2, 3) + rng.uniform(-0.5, 0.5):
        middle = eye + 1j * along * width * place
        base, tip = ((round(end.real), round(end.imag)) for end in (middle - along, middle + along))
        for share, shade in (1.1, crease), (0.85, (1 + crease) / 2), (0.55, rng.uniform(0.9, 1.2)):
            cv2.line(hand, base, tip, (skin * shade,), round(share * width * PIXELS_APART))
    own_half = np.s_[:, : SHAPE[1] // 2] if eye.real < SHAPE[1] / 2 else np.s_[:, SHAPE[1] // 2 :]
    canvas[own_half] = cv2.GaussianBlur(hand, (0, 0), rng.uniform(0.8, 3))[own_half]
