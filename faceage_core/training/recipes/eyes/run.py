"""The eye net's run, from photos to its file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from faceage_core.faces import eye_net
from faceage_core.faces.squares import as_complex
from faceage_core.storage.container import write_model_file
from faceage_core.training.deep.export import to_net
from faceage_core.training.deep.loop import training_steps
from faceage_core.training.recipes.eyes import canvases, columbia
from faceage_core.training.recipes.eyes.canvases import Canvases
from faceage_core.training.recipes.eyes.labels import (
    Guesses,
    Labelled,
    label_portraits,
    label_strips,
)
from faceage_core.training.recipes.eyes.loss import GazeLoss
from faceage_core.training.recipes.eyes.net import GazeNet
from faceage_core.training.recipes.eyes.samples import BATCH, Nudges, Style, batch, plain_strips
from faceage_core.training.recipes.labelling import TaughtPhoto

# Each stage's steps, learning rate and samples. The second's wider nudges unlearn some of the habit
# of taking a portrait's small glance for a look at the camera.
_STAGES = (
    (2_000, 4e-3, Style(clutter=False, nudges=Nudges(0.08, 0.07))),
    (5_000, 3e-3, Style(clutter=True, nudges=Nudges(0.1, 0.09, share=0.85))),
)


def train(
    net: GazeNet, taught: Sequence[TaughtPhoto], sets: Path, work: Path, steps: int | None = None
) -> Iterator[float]:
    """Train the net in place, and yield each step's loss.

    The first stage leaves out some of Columbia's training people, on whom settings are chosen.
    The second learns from them too, and from portraits that the net has helped to label.
    """
    loss = GazeLoss(net)

    def stage(number: int, known: Labelled, guessed: Labelled) -> Iterator[float]:
        own_steps, rate, style = _STAGES[number]
        return training_steps(
            loss,
            lambda rng, _: loss(batch(known, guessed, style, rng)),
            steps or own_steps,
            rate,
            decay=0.1,
            muon=True,
            seed=number,
            checkpoint=work / f"eyes-{number}.pt",
        )

    strips = [strip for strip in columbia.strips(sets) if not strip.is_test]
    eyes = Canvases.cached(work / "eye-strips.npz", canvases.of_strips(strips))
    learned = [each for each in taught if not each.photo.held_out]
    portraits = Canvases.cached(work / "eye-portraits.npz", canvases.of_portraits(learned))

    most_strips = [strip for strip in strips if not strip.held_out]
    yield from stage(0, label_strips(eyes, most_strips), label_portraits(portraits))
    guessed = label_portraits(portraits, guess(net, portraits))
    yield from stage(1, label_strips(eyes, strips), guessed)


@torch.no_grad()
def guess(net: GazeNet, faces: Canvases) -> Guesses:
    parts = np.array_split(faces.pixels, len(faces.pixels) // BATCH + 1)
    halves = (eye_net.mirrored_halves(plain_strips(part)) for part in parts)
    outputs = torch.cat([net(torch.from_numpy(each)) for each in halves])
    return Guesses(as_complex(outputs[:, :2].numpy()), outputs[:, 3].sigmoid().numpy())


def save(net: GazeNet, path: Path) -> None:
    arrays = to_net(net, eye_net.HALF_SHAPE, [eye_net.OUTPUT], channels=2).arrays()
    write_model_file(path, {}, arrays, compress=False)
