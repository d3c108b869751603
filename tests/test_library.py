"""The ways in and out that a program uses."""

import json
import pickle
import subprocess
import sys
from importlib.metadata import version
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

import faceage_core as fc
from faceage_core._base import threads
from faceage_core.age import AgeRegressor
from faceage_core.drawing import draw_faces
from faceage_core.features import BIFFeatures, LBPFeatures


@pytest.fixture(scope="module")
def face(photo_path):
    (face,) = fc.analyze(photo_path)
    return face


def test_bytes_open_files_and_bgr_frames_give_the_same_face(face, photo_path, photo):
    data, bgr = photo_path.read_bytes(), np.asarray(photo)[..., ::-1]
    assert fc.analyze(data) == fc.analyze(BytesIO(data)) == fc.analyze(bgr, bgr=True) == [face]
    ((_, _, (live,)),) = fc.VideoAnalyzer(bgr=True).feed(bgr, 0)
    assert live.age == pytest.approx(face.age)


def test_boxes_from_another_detector_keep_their_order(face, photo):
    pair = np.hstack([photo, np.asarray(photo)[:, ::-1]])
    boxes = [(660, 90, 220, 250), (170, 130, 190, 190)]
    faces = fc.analyze(pair, boxes=boxes)
    assert [(each.x, each.y, each.width, each.height) for each in faces] == boxes
    assert [each.age for each in faces] == pytest.approx([face.age] * 2, abs=5)
    assert abs(faces[1].landmarks - face.landmarks).mean() < 2
    assert fc.analyze(pair, boxes=[]) == []
    for bad, cause in [
        ([1, 2, 3], "rows of"),
        ([[0.1, 0.1, 0.5, 0.5]], "pixels"),
        ([[2000, 0, 9, 9]], "outside"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fc.analyze(pair, boxes=bad)


def test_the_score_threshold(face, photo):
    assert len(fc.analyze(photo, min_score=face.score - 0.01)) == 1
    assert fc.analyze(photo, min_score=min(face.score + 0.001, 1)) == []


def test_one_worker_starts_no_thread(photo, monkeypatch):
    monkeypatch.setattr(threads._pool, "submit", lambda task: pytest.fail("a helper was asked"))
    assert len(fc.analyze(np.tile(photo, (3, 3, 1)), min_score=0.9, workers=1)) == 9


def test_finding_faces_loads_no_age_model(face, photo_path):
    (found,) = fc.find_faces(photo_path)
    assert (found.x, found.yaw, found.age) == (face.x, face.yaw, None)
    code = (
        f"import faceage_core as fc; fc.find_faces({str(photo_path)!r});"
        "print(fc.storage.files.shipped.cache_info().misses)"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "0\n"


def test_a_face_goes_to_json_and_through_pickle(face):
    fields = json.loads(json.dumps(face.to_dict()))
    assert all(getattr(face, name) == value for name, value in fields.items())
    assert {"x", "age", "gender", "yaw"} <= fields.keys() <= set(dir(face))
    assert pickle.loads(pickle.dumps(face)) == face


def test_files_give_the_commands_table(faceage, photo, tmp_path):
    photo.save(tmp_path / "a.jpg")
    (tmp_path / "b.jpg").write_text("no picture")
    faceage("analyze", tmp_path, "-o", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype={"frame": "Int64", "track": "Int64"})
    pd.testing.assert_frame_equal(fc.analyze_files([tmp_path]), written)


def test_public_names_and_the_version(faceage):
    assert {*fc.__all__, "kernels", "gaze"} <= set(dir(fc))
    assert all(getattr(fc, name) for name in dir(fc))
    assert fc.age.NetRegressor is type(fc.load_model("net"))
    assert faceage("--version")[1] == f"faceage {fc.__version__}\n"
    assert version("faceage-core") == fc.__version__


def test_captions_cover_no_neighbour(photo):
    head = np.asarray(photo.resize((60, 70), box=(130, 50, 400, 365)))
    crowd = np.pad(np.tile(head, (2, 3, 1)), [(30, 30), (60, 60), (0, 0)])
    faces = fc.analyze(crowd, gaze=False)  # its marks belong on the eyes
    changed = (np.asarray(draw_faces(crowd, faces)) != crowd).any(axis=2)
    assert len(faces) == 6
    for each in faces:
        left, top = round(each.x) + 3, round(each.y) + 3
        assert not changed[
            top : top + round(each.height) - 6, left : left + round(each.width) - 6
        ].any()
    assert changed.sum() > 6 * 500


def lbp_ridge():
    return make_pipeline(LBPFeatures(grid=(1, 1)), Ridge(1e-3))


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(lbp_ridge(), {"ridge__alpha": [1e-3, 1]}, cv=2),
        make_pipeline(LBPFeatures(), GridSearchCV(Ridge(), {"alpha": [0.1, 1]}, cv=2)),
        make_pipeline(make_union(LBPFeatures(), BIFFeatures(bands=1)), Ridge()),
        TransformedTargetRegressor(lbp_ridge(), func=np.sqrt, inverse_func=np.square),
        VotingRegressor([("first", lbp_ridge()), ("second", lbp_ridge())]),
        lbp_ridge().set_output(transform="pandas"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_any_regressor_over_our_features_serves(model, wrinkled):
    faces, ages = wrinkled
    (face,) = fc.analyze(faces[0], aligned=True, model=model.fit(faces, ages))
    assert face.age == pytest.approx(model.predict(faces[:1])[0], abs=1e-3)


def test_a_searchs_best_model_is_saved_with_its_features_names(wrinkled, tmp_path):
    model = make_pipeline(LBPFeatures(grid=(1, 1)), AgeRegressor()).set_output(transform="pandas")
    search = GridSearchCV(model, {"ageregressor__alpha": [0.1, 1e4]}, cv=2).fit(*wrinkled)
    fc.save_model(search, tmp_path / "m")
    loaded = fc.load_model(tmp_path / "m")
    assert loaded.predict(wrinkled[0]) == pytest.approx(search.predict(wrinkled[0]))
    features = loaded[0].transform(wrinkled[0])
    assert list(features) == list(loaded[:-1].get_feature_names_out())
    with pytest.raises(ValueError, match="same order"):
        loaded[-1].predict(features.iloc[:, ::-1])


def test_a_summary_counts_a_track_once_and_spreads_each_age(faceage, tmp_path):
    photo = {"path": "a.jpg", "age": 29.5, "age_low": 24, "age_high": 35, "gender": "female"}
    frame = {
        "path": "v.mp4",
        "track": 0,
        "age": 65.0,
        "age_low": 64,
        "age_high": 66,
        "gender": "male",
    }
    table = pd.DataFrame([photo, {"path": "b.jpg"}, *[frame] * 50]).assign(gender_probability=0.9)
    summary = fc.summarize(table)
    counts = {band["band"]: band["count"] for band in summary["ages"] if band["count"] > 0.01}
    assert counts == pytest.approx({"20-29": 0.5, "30-39": 0.5, "60-69": 1}, abs=0.01)
    assert (summary["people"], summary["mean_age"]) == (2, 47.25)
    assert summary["genders"][0]["share"] == pytest.approx(0.5)
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    for name in ("t.csv", "t.jsonl"):
        assert json.loads(faceage("summarize --json", tmp_path / name)[1]) == summary
    assert "People: 2" in faceage("summarize", tmp_path / "t.csv", "--plot", tmp_path / "p.png")[1]
    assert (tmp_path / "p.png").stat().st_size > 10_000
