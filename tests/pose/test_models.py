import csv
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from faceage_core.faces.locate import view_landmarks
from faceage_core.io.video import video_writer
from faceage_core.pose import PixelVote, PoseCodebook, PoseTraits, angle_evidence


def marked(yaw, kind, rng):
    """A view whose marks lie where the yaw says. Their shape tells the kind, but by yaw."""
    view = np.full((112, 112, 3), 128, np.uint8)
    for y in (35, 56, 77):
        x, y = (np.array([56 + yaw / 4, y]) + rng.normal(0, 1, 2)).round().astype(int).tolist()
        cv2.circle(view, (x, y), 5, [255 * int((kind == "a") == (yaw < 0))] * 3, -1)
    return cv2.add(view, rng.integers(0, 6, view.shape, np.uint8))


@pytest.fixture(scope="module")
def views():
    rng = np.random.default_rng(0)
    yaws, kinds = np.tile([-60, 0, 60], 30), np.tile(["a", "b"], 45)
    return np.array([marked(*each, rng) for each in zip(yaws, kinds, strict=True)]), yaws, kinds


@pytest.mark.parametrize("density", ["gaussian", "cauchy", "kernel"])
def test_the_places_of_codewords_give_the_yaw(views, density, photo, monkeypatch):
    # The landmark net may say anything of a picture that is no face.
    frontal = view_landmarks(np.asarray(photo.resize((112, 112), box=(110, 75, 410, 375))))
    monkeypatch.setattr("faceage_core.pose.codebook.view_landmarks", lambda view: frontal)
    X, yaws, _ = views
    model = PoseCodebook(20, (-60, 0, 60), density, 0).fit(X[:60], yaws[:60])
    assert abs(model.predict(X[60:]) - yaws[60:]).max() < 20
    assert model.predict_proba(np.zeros_like(X[:1]))[0] == pytest.approx(1 / 3)


def test_a_codebook_for_each_pose_finds_what_one_codebook_cannot(views):
    X, yaws, kinds = (each[views[1] != 0] for each in views)
    scores = [
        np.mean(
            PoseTraits(20, poses, random_state=0)
            .fit(X[:40], kinds[:40], yaws[:40])
            .predict(X[40:], angle_evidence(yaws[40:]))
            == kinds[40:]
        )
        for poses in [(-60, 60), (0,)]
    ]
    assert scores[0] == 1 > 0.8 > scores[1]


def test_frames_of_unsure_pose_do_not_outvote_a_sure_one(views):
    X, yaws, kinds = views
    model = PoseTraits(20, (-60, 0, 60), random_state=0).fit(X, kinds, yaws)
    frames = X[[0, 3, 3, 3]]
    assert model.predict_person(frames, angle_evidence([-60] * 4)) == "b"
    assert model.predict_person(frames, angle_evidence([-60] * 4, [3, 200, 200, 200])) == "a"


def test_pixels_vote_among_any_classes(views):
    X, yaws, _ = views
    model = PixelVote().fit(X[:60], yaws[:60].astype(str))
    assert model.score(X[60:], yaws[60:].astype(str)) > 0.9
    assert model.predict_person(X[[60, 61, 64]]) == "0"


def test_what_is_missing_is_named(views):
    X, yaws, kinds = views
    with pytest.raises(ValueError, match=r"near the poses \[-90, 90\]"):
        PoseCodebook().fit(X, yaws)
    assert PoseTraits(20).fit(X, kinds, yaws).poses_.tolist() == [-45, 0, 45]
    with pytest.raises(ValueError, match="load_views"):
        PixelVote().fit(X[..., 0], kinds)


def test_the_commands_train_evaluate_and_use_both(faceage, photo, tmp_path, monkeypatch):
    """The mirrored portrait stands for another pose, and a blurred one for a trait."""
    monkeypatch.chdir(tmp_path)
    rows, face = ["path,yaw,look,subject\n"], np.asarray(photo.reduce(2))
    for at in range(12):
        pixels = cv2.GaussianBlur(face, (0, 0), 3) if at % 4 > 1 else face
        Image.fromarray(pixels[:, ::-1] if at % 2 else pixels).rotate(at).save(f"{at}.png")
        rows.append(f"{at}.png,{30 if at % 2 else -30},{'Soft' if at % 4 > 1 else 'sharp'},x\n")
    (tmp_path / "t.csv").write_text("".join(rows))
    for method, key in [
        ("pose --poses -30,30", "pose_accuracy"),
        ("trait --label look --baseline pixels", "person_accuracy"),
        ("trait --label look --poses -30,30", "person_accuracy"),
    ]:
        assert faceage(f"train t.csv --method {method} --overwrite -o {method.split()[0]}")[0] == 0
        report = json.loads(faceage(f"evaluate t.csv --json --model {method.split()[0]}")[1])
        assert report[key] == 1
    assert report["people"] == 1
    with video_writer(tmp_path / "v.mp4") as write:
        for at in range(4):
            write(at / 10, face[:, ::-1].copy())
    assert faceage("analyze 2.png v.mp4 --pose pose --trait trait -o out.csv")[0] == 0
    with open("out.csv", newline="") as file:
        written = list(csv.DictReader(file))
    found = [(round(float(row["yaw"]) / 30), row["look"]) for row in written]
    assert all(0.7 < float(row["look_probability"]) <= 1 for row in written)
    assert found == [(-1, "soft")] + [(1, "sharp")] * 4
    assert "for --pose" in faceage("analyze 2.png --model pose")[2]
    assert "--method pose" in faceage("analyze 2.png --pose trait")[2]
