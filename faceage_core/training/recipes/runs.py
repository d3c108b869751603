"""Each shipped net's run, from model-labelled photos to its file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import nn

from faceage_core import models
from faceage_core.age import save_model
from faceage_core.age.net import NetModel
from faceage_core.faces import detect, landmarks, verify
from faceage_core.io.images import Pixels
from faceage_core.nets.graph import Net
from faceage_core.storage.container import read_model_file, write_model_file
from faceage_core.storage.files import read_model
from faceage_core.training.age_net import AgeNet, Outputs
from faceage_core.training.deep.export import from_net, to_net, to_onnx
from faceage_core.training.deep.layers import unfold
from faceage_core.training.deep.loop import as_batch, training_steps
from faceage_core.training.recipes import mosaics
from faceage_core.training.recipes.age_teacher import TeacherLabels, teacher_labels
from faceage_core.training.recipes.animals import without_animals
from faceage_core.training.recipes.calibration import calibrated_model
from faceage_core.training.recipes.detector import DetectorLoss
from faceage_core.training.recipes.detector_net import DetectorNet, YuNetLayout
from faceage_core.training.recipes.distillation import STAGES, Distillation, typical_views
from faceage_core.training.recipes.embeddings import chosen_portraits, embeddings
from faceage_core.training.recipes.eyes import run as eye_run
from faceage_core.training.recipes.eyes.net import GazeNet
from faceage_core.training.recipes.imagenet import start_from_imagenet
from faceage_core.training.recipes.labelling import TaughtPhoto, with_hard_faces
from faceage_core.training.recipes.landmarks import LandmarkLoss, LandmarkNet, detector_mistakes
from faceage_core.training.recipes.quantise import quantised, with_integer_stem
from faceage_core.training.recipes.scenery import ears
from faceage_core.training.recipes.self_labels import self_labels
from faceage_core.training.recipes.sets import AGE_SETS, FREE_SETS
from faceage_core.training.recipes.verifier import VerifierLoss, VerifierNet, unlabelled_places

_STEPS_A_LINE = 100
_TYPICAL_PICTURES = 200
_FIRST_DETECTOR, _SECOND_DETECTOR = "first-detector.onnx", "second-detector.onnx"
# Without these, the detector takes a small face's hat for the chin of a face that is upside down.
_HATS = mosaics.Style(turned=0.13, smallest_turned=22, hats=0.12)
_CROWDS = _HATS._replace(
    turned=0.1,
    covered=0.14,
    hats=0.08,
    swapped=0.25,
    crowded=0.15,
    blurred=0.08,
    plain=0.5,
    surrounded=0.75,
    hard_faces=True,
)
# Each stage's file, steps, learning rate and pictures.
_DETECTOR_STAGES = (
    (_FIRST_DETECTOR, 20_000, 3e-3, mosaics.Style()),
    (_SECOND_DETECTOR, 5_000, 1e-3, _HATS),
    (models.DETECTOR.name, 11_000, 2e-3, _CROWDS),
)
_FLOAT_LANDMARKS, _FIRST_AGE_NET = "float-landmarks.faceage", "first-net.faceage"


def make_detector(taught: Sequence[TaughtPhoto], work: Path, steps: int | None = None) -> Path:
    """The run goes on from the latest stage whose file is in `work`."""
    torch.manual_seed(0)
    net: nn.Module = DetectorNet()
    learned, animals = without_animals(_free_to_learn(taught))
    stages = list(enumerate(_DETECTOR_STAGES))
    finished = [number for number, (name, *_) in stages if (work / name).exists()]
    for number, (name, own_steps, rate, style) in stages[max(finished, default=0) :]:
        pictures = mosaics.Mosaics(learned, animals, style)
        if number in finished:
            graph = Net((work / name).read_bytes())
            net = from_net(YuNetLayout(DetectorNet()), graph).get_submodule("net")
            unfold(net, as_batch(_typical_mosaics(pictures)))
            continue
        losses = training_steps(
            net,
            partial(DetectorLoss(pictures), net),
            steps or own_steps,
            rate,
            decay=0.03,
            muon=True,
            seed=number,
            checkpoint=work / f"detector-{number}.pt",
        )
        _report(losses)
        sizes = {2: "height", 3: "width"}
        (work / name).write_bytes(to_onnx(YuNetLayout(net), mosaics.SIDE, detect.OUTPUTS, sizes))
    output = work / models.FAST_DETECTOR.name
    output.write_bytes(quantised((work / name).read_bytes(), _typical_mosaics(pictures)))
    return output


def _typical_mosaics(pictures: mosaics.Mosaics) -> list[Pixels]:
    rng = np.random.default_rng(0)
    return [pictures.draw(rng)[0][..., ::-1] for _ in range(_TYPICAL_PICTURES)]  # the net takes BGR


def make_verifier(taught: Sequence[TaughtPhoto], work: Path, steps: int = 8_000) -> Path:
    """It learns from the installed detector's mistakes."""
    torch.manual_seed(0)
    learned, animals = without_animals(with_hard_faces(_free_to_learn(taught)))
    loss = VerifierLoss(learned, animals, list(unlabelled_places(learned)))
    start_from_imagenet((net := VerifierNet()).maps)
    losses = training_steps(
        net, partial(loss, net), steps, 1e-3, decay=0.1, muon=True, checkpoint=work / "verifier.pt"
    )
    _report(losses)
    rng = np.random.default_rng(0)
    typical = [loss.view(loss.face(rng), rng) for _ in range(_TYPICAL_PICTURES)]
    arrays = with_integer_stem(net, verify.OUTPUTS, typical).arrays()
    write_model_file(output := work / models.VERIFIER.name, {}, arrays, compress=False)
    return output


def make_landmarks(taught: Sequence[TaughtPhoto], work: Path, steps: int = 13_000) -> Path:
    """The detector's run must come first, since this net learns from its early mistakes."""
    torch.manual_seed(0)
    learned, animals = without_animals(_free_to_learn(taught))
    loss = LandmarkLoss(learned, decoys=[])
    net = LandmarkNet(loss.sample_meshes())
    if not (float_file := work / _FLOAT_LANDMARKS).exists():
        mistakes = detector_mistakes(learned, detect.Detector(work / _FIRST_DETECTOR))
        decoys = list(mistakes)
        for others in (animals, ears(learned)):
            decoys += islice(cycle(others), max(len(mistakes) // 7, len(others)))
        loss.decoys = decoys
        start_from_imagenet(net.maps)
        losses = training_steps(
            net,
            lambda rng, _: loss(net, rng),
            steps,
            1.5e-3,
            decay=0.03,
            muon=True,
            checkpoint=work / "landmarks.pt",
        )
        _report(losses)
        arrays = to_net(net, landmarks.SIDE, landmarks.OUTPUTS).arrays()
        write_model_file(float_file, {}, arrays, compress=False)

    trained = from_net(net, Net.from_arrays(read_model_file(float_file)[1]))
    rng = np.random.default_rng(0)
    typical = [loss.face(rng).pixels for _ in range(_TYPICAL_PICTURES)]
    arrays = with_integer_stem(trained, landmarks.OUTPUTS, typical).arrays()
    write_model_file(output := work / models.LANDMARKS.name, {}, arrays, compress=False)
    return output


def make_age_net(taught: Sequence[TaughtPhoto], work: Path, steps: int | None = None) -> Path:
    """The installed detector and landmark net find the faces that calibrate it.

    The second round starts from the first one's file, which is not made again if it is in `work`.
    """
    held_out = [photo for photo, _ in taught if photo.held_out and photo.set in AGE_SETS]

    def run_round(distillation: Distillation, numbers: Sequence[int]) -> NetModel:
        for number in numbers:
            distillation.begin(stage := STAGES[number])
            losses = training_steps(
                distillation,
                distillation.loss,
                steps or stage.steps,
                stage.rate,
                muon=True,
                seed=number,
                checkpoint=work / f"net-{number}.pt",
            )
            _report(losses)
        side = max(stage.sides.values())
        return calibrated_model(distillation.net, side, distillation.log_prior, held_out)

    torch.manual_seed(0)
    if not (first_file := work / _FIRST_AGE_NET).exists():
        start_from_imagenet(net := AgeNet())
        model = run_round(Distillation(net, *_taught_by_siglip(taught, work)), (0, 1))
        save_model(model, first_file)

    first = cast(NetModel, read_model(first_file))
    net = cast(AgeNet, from_net(AgeNet(), first.net))
    portraits = [each for each in _learned(taught) if each.photo.set in AGE_SETS]
    labels = self_labels(net, first.log_prior, portraits, work)
    unfold(net, as_batch(typical := typical_views(portraits, _TYPICAL_PICTURES)))
    model = run_round(Distillation(net, portraits, labels), (2,))
    model = replace(model, net=with_integer_stem(net, Outputs._fields, typical))
    save_model(model, output := work / models.AGE_MODELS["net"].name)
    return output


def make_eye_net(
    taught: Sequence[TaughtPhoto], work: Path, sets: Path, steps: int | None = None
) -> Path:
    """The installed landmark net frames the eyes."""
    torch.manual_seed(0)
    net, output = GazeNet(), work / models.EYES.name
    _report(eye_run.train(net, taught, sets, work, steps))
    eye_run.save(net, output)
    return output


def _taught_by_siglip(
    taught: Sequence[TaughtPhoto], work: Path
) -> tuple[list[TaughtPhoto], TeacherLabels]:
    """Return the portraits to learn from, and their labels."""
    chosen = chosen_portraits(taught)
    features = embeddings(chosen, work)[[not each.photo.held_out for each in chosen]]
    others = [each for each in _without(taught, chosen) if each.photo.set in AGE_SETS]
    portraits = _learned(chosen + others)
    return portraits, teacher_labels(portraits, features)


def _without(taught: Sequence[TaughtPhoto], others: Sequence[TaughtPhoto]) -> list[TaughtPhoto]:
    paths = {each.photo.path for each in others}
    return [each for each in taught if each.photo.path not in paths]


def _free_to_learn(taught: Sequence[TaughtPhoto]) -> list[TaughtPhoto]:
    return [each for each in _learned(taught) if each.photo.set in FREE_SETS]


def _learned(taught: Sequence[TaughtPhoto]) -> list[TaughtPhoto]:
    return [each for each in taught if not each.photo.held_out]


def _report(losses: Iterator[float]) -> None:
    total = 0.0
    for step, loss in enumerate(losses, start=1):
        total += loss
        if step % _STEPS_A_LINE == 0:
            print(f"{step:,} steps in this run: loss {total / _STEPS_A_LINE:.4f}", flush=True)
            total = 0
