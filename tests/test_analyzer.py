import numpy as np
import pytest
from PIL import Image
from sklearn.pipeline import make_pipeline

import faceage_core
from faceage_core.age import AgeGroupClassifier
from faceage_core.analyzer import age_model
from faceage_core.cli.demo import EYES
from faceage_core.faces import align_face, load_faces
from faceage_core.features import LBPFeatures
from faceage_core.io.labels import read_labels


def test_one_face_gets_one_age_however_it_comes(photo_path):
    (face,) = faceage_core.analyze(photo_path, eyes=EYES)
    assert 60 < face.age < 90
    assert face.x < EYES[0][0] < EYES[1][0] < face.x + face.width
    with Image.open(photo_path) as photo:
        (from_crop,) = faceage_core.analyze(align_face(np.asarray(photo), EYES), aligned=True)
        doubled = photo.resize((2 * photo.width, 2 * photo.height), Image.Resampling.LANCZOS)
    (from_doubled,) = faceage_core.analyze(doubled, eyes=2 * np.array(EYES) + 0.5)
    assert from_crop.age == pytest.approx(face.age, abs=1)
    assert from_doubled.age == pytest.approx(face.age, abs=3)


def test_mistakes_name_their_cause(photo_path, wrinkled):
    with pytest.raises(ValueError, match="say where the face is"):
        faceage_core.analyze(photo_path)
    with pytest.raises(ValueError, match=r"absent\.jpg: No such file"):
        faceage_core.analyze("absent.jpg", aligned=True)
    with pytest.raises(ValueError, match="blank"):
        faceage_core.analyze(np.zeros((99, 99, 3)), aligned=True)
    classifier = make_pipeline(LBPFeatures(), AgeGroupClassifier())
    classifier.fit(wrinkled[0], wrinkled[1] > 40)
    with pytest.raises(ValueError, match="regressor"):
        faceage_core.analyze(photo_path, model=classifier, aligned=True)


def test_the_shipped_model_on_real_faces(data):
    faces, ages = load_faces(read_labels(data / "utkface" / "test.csv"))
    assert np.abs(age_model(None).predict(faces) - ages).mean() < 6.5
