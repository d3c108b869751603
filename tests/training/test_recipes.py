"""The recipes on one photo, which the shipped models label in the teachers' place."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from skimage import data as samples

pytest.importorskip("torch", reason="needs the train extra")

import onnx
import torch

from faceage_core import analyze, models
from faceage_core.age.net import age_quantiles
from faceage_core.faces import mesh
from faceage_core.faces.detect import Detector
from faceage_core.faces.landmarks import Landmarker
from faceage_core.faces.locate import shipped_landmarker
from faceage_core.faces.squares import Pyramid, Square
from faceage_core.faces.verify import Verifier
from faceage_core.storage.files import read_model
from faceage_core.training.age_net import AgeNet
from faceage_core.training.deep.export import from_net
from faceage_core.training.deep.layers import unfold
from faceage_core.training.deep.loop import as_batch
from faceage_core.training.deep.muon import Muon
from faceage_core.training.recipes import age_teacher, runs, self_labels
from faceage_core.training.recipes.calibration import held_out_faces, with_intervals
from faceage_core.training.recipes.detector import cell_targets
from faceage_core.training.recipes.labelling import NO_ANCHORS, TaughtFace, TaughtPhoto
from faceage_core.training.recipes.landmarks import LandmarkLoss
from faceage_core.training.recipes.mosaics import Mosaics, Style
from faceage_core.training.recipes.sets import AGE_SETS, FREE_SETS, Photo, without_copies
from faceage_core.training.recipes.verifier import Place

SETS = sorted({*AGE_SETS, *FREE_SETS})


@pytest.fixture(scope="module")
def taught(photo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    Image.fromarray(samples.coffee()).save(folder / "empty.jpg")
    (face,) = analyze(photo)
    size = complex(face.width, face.height)
    anchors = face.landmarks[list(mesh.ANCHORS), :2]
    faces = [TaughtFace(1, complex(face.x, face.y) + size / 2, size, anchors, True, face.landmarks)]
    photos = [TaughtPhoto(Photo("osie", folder / "empty.jpg"), [])]
    for index in range(12):
        for name in SETS:
            photo.save(path := folder / f"{name}{index}.jpg")
            is_posed = name in ("london", "pointing04")
            labels = {"pose": (0, 0), "subject": str(index % 4)} if is_posed else {}
            labels |= {"smile": 0, "expression": "neutral"}
            photos.append(TaughtPhoto(Photo(name, path, (70 + index % 9,) * 2, 1, **labels), faces))
    return photos


def test_the_detectors_targets_are_what_the_shipped_detector_gives(taught, monkeypatch):
    monkeypatch.setattr(Mosaics, "_paste_scenery", lambda *_: None)
    detector, mosaics, errors = Detector(models.DETECTOR), Mosaics(taught, [], Style()), []
    for seed in range(12):
        pixels, faces, _, _ = mosaics.draw(np.random.default_rng(seed))
        outputs = detector._net(pixels[None, ..., ::-1])
        given = [
            np.hstack([outputs[f"{kind}_{s}"][0] for kind in ("cls", "bbox", "kps")])
            for s in (8, 16, 32)
        ]
        targets = cell_targets(faces)
        errors += [*abs(np.vstack(given) - targets)[targets[:, 0] == 1]]
    assert len(errors) > 30
    assert np.median(errors, axis=0).max() < 0.2


def test_the_landmarks_targets_are_what_the_shipped_net_gives(taught):
    loss, rng = LandmarkLoss(taught, []), np.random.default_rng(0)
    pixels, points, axes, _ = zip(*(loss.face(rng) for _ in range(30)), strict=True)
    outputs = shipped_landmarker()._net(np.array(pixels))
    assert np.median(abs(outputs["points"] - points), axis=(0, 1)).max() < 0.01
    assert np.median(abs(outputs["axes"] - axes), axis=0).max() < 0.15


def test_each_recipe_writes_a_model_that_loads(taught, photo, monkeypatch):
    def embeddings(portraits, work):
        return rng.normal(size=(len(portraits), 3, 768)).astype(np.float16)

    rng, square = np.random.default_rng(0), Square(260 + 220j, 300)
    decoys, cup = [(taught[0].photo, square)], TaughtFace(0.5, 300 + 150j, 150 + 180j, NO_ANCHORS)
    monkeypatch.setattr(runs, "start_from_imagenet", lambda net: None)  # it downloads
    monkeypatch.setattr(runs, "embeddings", embeddings)  # and so does this
    monkeypatch.setattr(self_labels, "_features", lambda _, own: rng.random((len(own), 960)))
    monkeypatch.setattr(runs, "_TYPICAL_PICTURES", 8)
    monkeypatch.setattr(runs, "without_animals", lambda own: (own, decoys))
    monkeypatch.setattr(runs, "detector_mistakes", lambda *_: decoys)
    monkeypatch.setattr(TaughtFace, "ear", lambda _: square)
    monkeypatch.setattr(LandmarkLoss, "sample_meshes", lambda _: rng.random((130, 478, 3)))
    monkeypatch.setattr(age_teacher, "_STEPS", 2)
    monkeypatch.setattr(age_teacher, "_EMBEDDING", 8)
    monkeypatch.setattr(runs, "unlabelled_places", lambda _: [Place(taught[0].photo, cup)])
    detector, verifier, landmarks, net = (
        make(taught, Path(), steps=2)
        for make in (runs.make_detector, runs.make_verifier, runs.make_landmarks, runs.make_age_net)
    )
    pyramid = Pyramid(np.asarray(photo))
    assert Detector(detector)(pyramid, 200, min_score=0.99) == []
    assert 0 < Verifier(verifier)(pyramid, [(170, 110, 190, 220)])[0] < 1
    assert np.isfinite(Landmarker(landmarks)(pyramid, square).points).all()
    (face,) = analyze(photo, model=net)
    assert (0 < face.age < 100, 0 < face.smile < 1) == (True, True)


def test_a_shipped_net_can_learn_on_with_its_answers_unchanged(photo):
    model = read_model("net")
    boxes = [(110, 50 + shift, 410, 350 + shift) for shift in range(0, 40, 5)]
    faces = np.array([photo.resize(model.net.shape, box=box) for box in boxes])
    net = from_net(AgeNet(), model.net)
    unfold(net, batch := as_batch(list(faces)))
    assert isinstance(net.expand[1], torch.nn.BatchNorm2d)
    for mode in (net.eval, net.train):
        with torch.no_grad():
            evidence = mode()(batch).evidence.numpy()
        (ages,) = age_quantiles(evidence + model.log_prior, [0.5])
        assert abs(ages - model.estimate(faces).ages).mean() < 1


def test_only_sets_that_allow_any_use_teach_the_detector_and_the_landmarks(taught):
    names = {each.photo.set for each in runs._free_to_learn(taught)}
    assert names == {
        *("fairface", "fairface-heads", "fairface-small", "london", "pointing04"),
        *("pointing04-steep", "osie", "scenes", "street"),
    }


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muon_takes_the_steps_that_pytorchs_does(shape):
    torch.manual_seed(0)
    start = torch.randn(2, *shape)
    ours, theirs = ([each.clone() for each in start] for _ in range(2))
    own = Muon(ours, decay=0.1, precision=torch.float32)
    own.param_groups[0]["lr"] = 0.1
    peer = torch.optim.Muon(theirs, lr=0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for gradients in torch.randn(4, 2, *shape):
        for weight, other, gradient in zip(ours, theirs, gradients, strict=True):
            weight.grad, other.grad = gradient.clone(), gradient.clone()
        own.step()
        peer.step()
    moved = (torch.stack(theirs) - start).norm()
    assert (torch.stack(ours) - torch.stack(theirs)).norm() < 0.03 * moved


def test_a_vague_label_keeps_the_age_within_its_bin():
    likelihood = torch.tensor(age_teacher._age_likelihood(Photo("fairface", Path(), (30, 39))))
    too_young = -(((torch.arange(101) - 25) / 6) ** 2)
    (ages,) = age_teacher.sharpened(likelihood[None], too_young[None])
    assert 27 < ages @ torch.arange(101.0).double() < 32


def test_intervals_widen_until_they_hold_the_ages(photo_path):
    age = analyze(photo_path)[0].age_low - 10
    faces, _ = held_out_faces([Photo("appa-real", photo_path)] * 20)
    plain = replace(read_model("net"), widening=np.zeros(6))
    model = with_intervals(plain, faces, np.full(len(faces), age))
    assert np.mean(model.estimate(faces).lows <= age + 0.1) >= 0.85


def test_a_detector_with_a_fixed_input_like_opencvs_yunet(photo):
    graph = onnx.load(models.DETECTOR)
    for dimension in graph.graph.input[0].type.tensor_type.shape.dim[2:]:
        dimension.dim_value = 320
    onnx.save(graph, "fixed.onnx")
    row = np.hstack([photo.reduce(2)] * 5)
    found, expected = (
        sorted(face.x for face in analyze(row, detector=d)) for d in ("fixed.onnx", None)
    )
    assert len(found) == 5
    assert_allclose(found, expected, atol=3)


def test_copies_of_test_photos_are_left_out(photo):
    photo.save("test.jpg")
    photo.reduce(2).save("copy.jpg", quality=50)
    for name in ("other.jpg", "repeat.jpg"):
        Image.fromarray(samples.astronaut()).save(name)
    photos = [Photo("utkface", Path(name)) for name in ("copy.jpg", "other.jpg", "repeat.jpg")]
    assert without_copies(photos, [Path("test.jpg")]) == photos[1:2]
