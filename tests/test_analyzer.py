import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage.data import astronaut
from sklearn.pipeline import make_pipeline

import faceage_core
from faceage_core import models
from faceage_core.age import AgeGroupClassifier
from faceage_core.faces import align_face, load_faces
from faceage_core.faces.locate import Finder
from faceage_core.faces.squares import Pyramid
from faceage_core.features import LBPFeatures
from faceage_core.io.labels import Label, read_labels
from faceage_core.storage.files import shipped


def test_one_photo_gets_one_answer_however_it_comes(photo_path, photo, tmp_path):
    sideways = photo.transpose(Image.Transpose.ROTATE_90)
    (exif := Image.Exif())[0x0112] = 6
    sideways.save(tmp_path / "turned.png", exif=exif)
    (face,) = faceage_core.analyze(photo_path)
    for same in str(photo_path), photo, np.asarray(photo), tmp_path / "turned.png":
        assert faceage_core.analyze(same) == [face]
    assert 60 < face.age < 90
    assert face.score > 0.8


@pytest.mark.parametrize("model", ["net", "texture"])
def test_one_face_gets_one_age_however_it_is_found(photo, eyes, model):
    (face,) = faceage_core.analyze(photo, eyes=eyes, model=model)
    assert 60 < face.age < 90
    assert face.x < eyes[0][0] < eyes[1][0] < face.x + face.width
    assert (face.gender is None) == (face.yaw is None) == (model == "texture")
    crop = align_face(np.asarray(photo), eyes)
    doubled = photo.resize((2 * photo.width, 2 * photo.height), Image.Resampling.LANCZOS)
    for (other,) in [
        faceage_core.analyze(crop, aligned=True, model=model),
        faceage_core.analyze(doubled, eyes=2 * np.array(eyes) + 0.5, model=model),
        faceage_core.analyze(photo, model=model),
    ]:
        assert other.age == pytest.approx(face.age, rel=0.08)


def test_a_smiling_face_is_happy():
    (face,) = faceage_core.analyze(astronaut()[:256, 100:356])
    assert face.expression == "happy"
    assert min(face.smile, face.eyes_open) > 0.8


def test_the_nets_chance_of_female_is_reported_as_that(photo):
    net = shipped("net")
    (located,) = Finder().locate(pyramid := Pyramid(np.asarray(photo)))
    crop = pyramid.cut(located.square.times(net.view), net.framing.shape[0])
    (female,) = net.estimate(crop[None]).heads["female"]
    (face,) = faceage_core.analyze(photo)
    stated = face.gender_probability if face.gender == "female" else 1 - face.gender_probability
    assert stated == pytest.approx(female, abs=1e-4)


def test_a_label_belongs_to_the_large_central_face(photo, tmp_path):
    group = Image.new("RGB", (1600, 600))
    group.paste(ImageOps.mirror(photo), (-120, 0))
    group.paste(photo.resize((460, 540)), (570, 30))
    group.paste(photo.reduce(2), (1100, 100))
    group.save(tmp_path / "group.png")
    assert [round(face.x / 500) for face in faceage_core.analyze(group)] == [1, 0, 2]
    faces, _ = load_faces([Label(1, tmp_path / "group.png", 70, None)], detect=True)
    (first, *_) = faceage_core.analyze(group, model="texture")
    assert faceage_core.load_model("texture").predict(faces) == pytest.approx(first.age, abs=0.01)


def test_load_faces_tells_whole_photos_from_aligned_faces(photo_path, tmp_path):
    whole = [Label(1, photo_path, 70, None)]
    (found,), _ = load_faces(whole, detect=True)
    assert np.array_equal(load_faces(whole)[0][0], found)
    assert not np.array_equal(load_faces(whole, detect=False)[0][0], found)

    Image.fromarray(found).save(tmp_path / "aligned.png")
    assert np.array_equal(load_faces([Label(1, tmp_path / "aligned.png", 70, None)])[0][0], found)


def test_analysis_is_silent_light_and_sends_no_usage_data(photo_path, tmp_path):
    code = (
        f"import faceage_core, sys; faceage_core.analyze({str(photo_path)!r}); print(*sys.modules)"
    )
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    environment["HOME"] = str(tmp_path)
    result = subprocess.run(
        [sys.executable, "-P", "-c", code],
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stderr == ""
    assert not {"torch", "sklearn", "scipy", "matplotlib"} & set(result.stdout.split())
    assert not list(tmp_path.iterdir())  # ONNX Runtime's telemetry starts by storing an id there


def test_the_shipped_weights_are_small_and_have_cards():
    files = [models.DETECTOR, models.LANDMARKS, *models.AGE_MODELS.values()]
    assert sum(file.stat().st_size for file in models.DETECTOR.parent.glob("*.*")) < 30e6
    cards = [file.with_suffix(".md").read_text() for file in files]
    assert ["non-commercial research only" in card for card in cards] == [False, False, True, True]


def test_mistakes_name_their_cause(photo_path, wrinkled):
    with pytest.raises(ValueError, match="only one of"):
        faceage_core.analyze(photo_path, aligned=True, eyes=((1, 2), (9, 2)))
    with pytest.raises(ValueError, match="min_size"):
        faceage_core.analyze(photo_path, min_size=0)
    with pytest.raises(ValueError, match=r"absent\.jpg: No such file"):
        faceage_core.analyze("absent.jpg", aligned=True)
    with pytest.raises(ValueError, match="blank"):
        faceage_core.analyze(np.zeros((99, 99, 3)), aligned=True)
    classifier = make_pipeline(LBPFeatures(), AgeGroupClassifier())
    classifier.fit(wrinkled[0], wrinkled[1] > 40)
    with pytest.raises(ValueError, match="regressor"):
        faceage_core.analyze(photo_path, model=classifier, aligned=True)


def test_the_texture_model_on_real_faces(data):
    faces, ages = load_faces(read_labels(data / "utkface" / "test.csv"))
    assert np.abs(faceage_core.load_model("texture").predict(faces) - ages).mean() < 6.5
