import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from faceage_core.age import AgeGroupClassifier, AgeRegressor, age_groups, load_model, save_model
from faceage_core.features import EncodedFeatures, LBPFeatures
from faceage_core.storage.files import training_fingerprints
from saved_models import samples_for

SAVED = Path(__file__).with_name("saved")


@pytest.fixture(scope="module")
def model(wrinkled):
    features = EncodedFeatures("gradient", np.int64(8), per_patch=True, grid=(2, 2), dog=(1, 2))
    regressor = AgeRegressor(random_state=np.random.RandomState(0))
    return make_pipeline(features.set_params(cell_components=4), regressor).fit(*wrinkled)


def test_a_regressor_comes_back_whole(model, wrinkled, tmp_path):
    save_model(model, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert_array_equal(loaded.predict(wrinkled[0]), model.predict(wrinkled[0]))
    assert loaded[0].get_params() == model[0].get_params()
    assert list(loaded.named_steps) == list(model.named_steps)


def test_a_classifier_comes_back_whole(wrinkled, tmp_path):
    faces, groups = wrinkled[0], age_groups(wrinkled[1], (0, 25, 50)).astype(object)
    model = make_pipeline(LBPFeatures(grid=(1, 1)), AgeGroupClassifier())
    save_model(model.fit(faces[40:], groups[40:]), tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert_array_equal(loaded.decision_function(faces), model.decision_function(faces))
    assert loaded.score(faces[:40], groups[:40]) > 0.7


@pytest.mark.parametrize("path", sorted(SAVED.glob("v1-*.faceage")), ids=lambda path: path.stem)
def test_files_of_the_first_format_predict_what_they_did(path, portrait):
    model = load_model(path)
    answer = getattr(model, "decision_function", None) or model.predict
    expected = json.loads((SAVED / "answers.json").read_text())[path.stem]
    assert_allclose(answer(portrait[:96, :84].reshape(9, 32, 28)), expected, atol=0.05)


def test_what_cannot_be_saved_is_named(model, tmp_path):
    for bad, cause in [
        (model[0], "Pipeline"),
        (make_pipeline(model[0], Ridge()), "not Ridge"),
        (make_pipeline(LBPFeatures()), "not fitted"),
    ]:
        with pytest.raises(ValueError, match=cause):
            save_model(bad, tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_earlier_file(model, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    (tmp_path / "m").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="space"):
        save_model(model, tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"format": 5}, "upgrade"),
        ([], "not a faceage model"),
        ({"format": 1, "steps": [{"name": "x", "kind": "os.system"}]}, "does not describe"),
    ],
)
def test_foreign_headers_are_refused(header, cause, tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("header.json", json.dumps(header))
    with pytest.raises(ValueError, match=cause):
        load_model(tmp_path / "m")


def test_a_pickled_array_is_not_loaded(model, tmp_path):
    save_model(model, tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m", "a") as archive, archive.open("x.npy", "w") as member:
        np.save(member, np.array([{}]))
    with pytest.raises(ValueError, match="pickle"):
        load_model(tmp_path / "m")


def test_damage_is_reported_or_harmless(model, wrinkled, tmp_path):
    path, faces = tmp_path / "m", wrinkled[0][:2]
    save_model(model, path)
    whole, rng, refusals = path.read_bytes(), np.random.default_rng(0), []
    for position in [*rng.integers(len(whole), size=100), *range(len(whole) - 200, len(whole))]:
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            loaded = load_model(path)
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert_array_equal(loaded.predict(faces), model.predict(faces))
    assert len(refusals) > 100
    assert all(str(path) in message for message in refusals)


def test_released_files_keep_their_features_names_training_files_and_probabilities(portrait):
    named = load_model(SAVED / "v4-named.faceage")
    assert named[-1].feature_names_in_[0] == "lbpfeatures0"
    assert len(training_fingerprints(SAVED / "v4-named.faceage")) == 1
    for name in ("v3-trait", "v4-trait"):
        model, views = load_model(SAVED / f"{name}.faceage")[-1], samples_for(name, portrait)
        assert_array_equal(
            model.classes_[model.predict_proba(views).argmax(1)], model.predict(views)
        )
