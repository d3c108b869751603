"""Each shipped net's run, from model-labelled photos to its file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from faceage_core.age import net as age
from faceage_core.age import save_model
from faceage_core.faces import detect, landmarks
from faceage_core.faces.locate import shipped_detector
from faceage_core.storage.container import write_model_file
from faceage_core.training.age_net import AgeLessons, AgeNet
from faceage_core.training.deep.export import to_net, to_onnx
from faceage_core.training.deep.loop import training_steps
from faceage_core.training.recipes import mosaics
from faceage_core.training.recipes.age import LOG_PRIOR, age_examples
from faceage_core.training.recipes.animals import without_animals
from faceage_core.training.recipes.detector import DetectorLessons
from faceage_core.training.recipes.detector_net import DetectorNet, YuNetLayout
from faceage_core.training.recipes.imagenet import start_from_imagenet
from faceage_core.training.recipes.intervals import with_intervals
from faceage_core.training.recipes.labelling import TaughtPhoto
from faceage_core.training.recipes.landmarks import LandmarkLessons, LandmarkNet, detector_mistakes

_STEPS_A_LINE = 100


def make_detector(
    taught: Sequence[TaughtPhoto], checkpoint: Path, output: Path, steps: int = 18_000
) -> None:
    torch.manual_seed(0)
    net, lessons = DetectorNet(), DetectorLessons(_learned(taught))
    _report(
        training_steps(
            net,
            lambda rng, done: lessons.loss(net, rng, done),
            steps,
            3e-3,
            decay=0.03,
            muon=True,
            checkpoint=checkpoint,
        )
    )
    sizes = {2: "height", 3: "width"}
    output.write_bytes(to_onnx(YuNetLayout(net), mosaics.SIDE, detect.OUTPUTS, sizes))


def make_landmarks(
    taught: Sequence[TaughtPhoto], checkpoint: Path, output: Path, steps: int = 19_000
) -> None:
    torch.manual_seed(0)
    learned, animals = without_animals(_learned(taught))
    mistakes = detector_mistakes(learned, shipped_detector())
    lessons = LandmarkLessons(learned, mistakes + animals * (len(mistakes) // (8 * len(animals))))
    net = LandmarkNet(lessons.sample_meshes())
    start_from_imagenet(net.maps, "small")
    _report(
        training_steps(
            net,
            lambda rng, _: lessons.loss(net, rng),
            steps,
            1.5e-3,
            decay=0.03,
            muon=True,
            checkpoint=checkpoint,
        )
    )
    arrays = to_net(net, landmarks.SIDE, landmarks.OUTPUTS).arrays()
    write_model_file(output, {}, arrays, compress=False)


def make_age_net(
    taught: Sequence[TaughtPhoto], checkpoint: Path, output: Path, steps: int = 16_200
) -> None:
    def loss(rng: np.random.Generator, done: float) -> Tensor:
        return lessons.loss(net, rng, batch=64, size=96 if done < 0.55 else 128)

    torch.manual_seed(0)
    net, lessons = AgeNet(), AgeLessons(age_examples(_learned(taught)))
    start_from_imagenet(net, "large")
    _report(training_steps(net, loss, steps, 1e-3, decay=0.1, checkpoint=checkpoint))
    model = age.NetModel(to_net(net, 128, ("evidence", "female")), 2.6, LOG_PRIOR)
    unseen = [photo for photo, _ in taught if photo.held_out or photo.set == "london"]
    save_model(with_intervals(model, unseen), output)


def _learned(taught: Sequence[TaughtPhoto]) -> list[TaughtPhoto]:
    return [each for each in taught if not each.photo.held_out]


def _report(losses: Iterator[float]) -> None:
    total = 0.0
    for step, loss in enumerate(losses, start=1):
        total += loss
        if step % _STEPS_A_LINE == 0:
            print(f"{step:,} steps in this run: loss {total / _STEPS_A_LINE:.4f}", flush=True)
            total = 0
