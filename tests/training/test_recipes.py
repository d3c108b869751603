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

from faceage_core import analyze, models
from faceage_core.faces import mesh
from faceage_core.faces.detect import Detector
from faceage_core.faces.landmarks import Landmarker
from faceage_core.faces.locate import shipped_landmarker
from faceage_core.faces.squares import Pyramid, Square
from faceage_core.storage.files import read_model
from faceage_core.training.recipes import runs
from faceage_core.training.recipes.detector import cell_targets
from faceage_core.training.recipes.intervals import with_intervals
from faceage_core.training.recipes.labelling import TaughtFace, TaughtPhoto
from faceage_core.training.recipes.landmarks import LandmarkLessons
from faceage_core.training.recipes.mosaics import Mosaics
from faceage_core.training.recipes.sets import Photo, without_copies

PORTRAITS = ("utkface", "all-age-faces", "fairface", "pointing04", "london")


@pytest.fixture(scope="module")
def taught(photo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    Image.fromarray(samples.coffee()).save(folder / "empty.jpg")
    (face,) = analyze(photo)
    size = complex(face.width, face.height)
    anchors = face.landmarks[list(mesh.ANCHORS), :2]
    faces = [TaughtFace(1, complex(face.x, face.y) + size / 2, size, anchors, True, face.landmarks)]
    photos = [TaughtPhoto(Photo("osie", folder / "empty.jpg"), [])]
    for index in range(60):
        photo.save(path := folder / f"{index}.jpg")
        for name in (*PORTRAITS, "scenes", "street", "osie")[: 8 if index < 2 else 3]:
            pose = (0, 0) if name in PORTRAITS[3:] else (np.nan, np.nan)
            photos.append(TaughtPhoto(Photo(name, path, (70 + index % 9,) * 2, 1, pose), faces))
    return photos


def test_the_detectors_targets_are_what_the_shipped_detector_gives(taught):
    detector, mosaics, errors = Detector(models.DETECTOR), Mosaics(taught), []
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
    lessons, rng = LandmarkLessons(taught, []), np.random.default_rng(0)
    pixels, points, axes = zip(*(lessons.face(rng) for _ in range(30)), strict=True)
    outputs = shipped_landmarker()._net(np.array(pixels))
    assert np.median(abs(outputs["points"] - points), axis=(0, 1)).max() < 0.01
    assert np.median(abs(outputs["axes"] - axes), axis=0).max() < 0.15


def test_each_recipe_writes_a_model_that_loads(taught, photo, monkeypatch):
    square = Square(260 + 220j, 300)
    monkeypatch.setattr(runs, "start_from_imagenet", lambda net, size: None)  # it downloads
    monkeypatch.setattr(runs, "without_animals", lambda own: (own, [(own[0].photo, square)]))
    monkeypatch.setattr(runs, "detector_mistakes", lambda *_: [(taught[0].photo, square)])
    monkeypatch.setattr(
        LandmarkLessons, "sample_meshes", lambda _: np.random.default_rng(0).random((130, 478, 3))
    )
    for make in runs.make_detector, runs.make_landmarks, runs.make_age_net:
        make(taught, Path(f"{make.__name__}.pt"), Path(make.__name__), steps=2)
    pyramid = Pyramid(np.asarray(photo))
    assert Detector("make_detector")(pyramid, 200, min_score=0.001)
    assert np.isfinite(Landmarker("make_landmarks")(pyramid, square).points).all()
    assert 0 < analyze(photo, model="make_age_net")[0].age < 100


def test_intervals_widen_until_they_hold_the_ages(photo_path):
    (face,) = analyze(photo_path)
    age = face.age_low - 10
    plain = replace(read_model("net"), widening=np.zeros(6))
    model = with_intervals(plain, [Photo("utkface", photo_path, (age, age))] * 20)
    assert analyze(photo_path, model=model)[0].age_low <= age + 0.1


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
