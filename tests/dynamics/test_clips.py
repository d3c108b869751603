import csv
import json

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import smiles
from faceage_core import dynamics
from faceage_core.age import TwoLevelRegressor, load_model, save_model
from faceage_core.dynamics.face_model import generic_face
from faceage_core.dynamics.scan import scan_frames
from faceage_core.faces.mesh import SIXTY_EIGHT
from faceage_core.features import LBPFeatures
from faceage_core.features.dynamics import DynamicFeatures
from faceage_core.io.video import video_writer

STRENGTHS, CORNERS = smiles.smile_curve(4, 10, 6, 12)
TIMES = np.arange(len(STRENGTHS)) / 30


@pytest.fixture(scope="module")
def actor(photo):
    return smiles.Actor(photo)


@pytest.fixture(scope="module")
def clip(actor):
    return actor.play(STRENGTHS)


@pytest.fixture(scope="module")
def tracked(clip):
    return dynamics.expression_from_frames(zip(*clip[:2], strict=True), volume=True)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def save_track(name, points, times=TIMES, letters="xyz", more=""):
    header = ", ".join(f"{axis}_{at}" for axis in letters for at in range(points.shape[1]))
    table = np.column_stack([times, points.swapaxes(1, 2).reshape(len(times), -1)])
    np.savetxt(name, table, "%.6g", ", ", header=f"timestamp, {header}{more}", comments="")


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_the_tracker_recovers_a_known_smile_on_a_moving_head(clip, tracked):
    onset, _, offset = tracked.phases
    assert [onset[0], onset[-1], offset[0], offset[-1]] == pytest.approx(CORNERS, abs=2)
    truth = dynamics.expression_from_landmarks(clip.times, clip.vertices).deformation.mean(axis=1)
    assert np.diag(np.corrcoef(tracked.deformation.mean(axis=1), truth), 7)[2:].min() > 0.95
    assert tracked.volume.shape == (75, *tracked.neutral.shape)


def test_head_motion_alone_is_no_expression(actor, faceage, folder):
    still = actor.play(np.zeros(20))
    with video_writer(folder / "still.mp4") as write:
        for time, frame in zip(*still[:2], strict=True):
            write(time, frame)
    assert abs(dynamics.read_expression("still.mp4").deformation - 1).max() < 0.02
    assert faceage("dynamics still.mp4")[:2] == (0, "still.mp4: no expression\n")
    assert rows_of("still_dynamics.csv")[0]["status"] == "no expression"
    assert (folder / "still_dynamics.png").stat().st_size > 10_000


def test_a_recording_gives_a_row_for_each_smile_and_one_smile_gives_its_clips(clip, faceage):
    with video_writer("one.mp4") as write_one, video_writer("two.mp4") as write_two:
        for time, frame in zip(clip.times, clip.frames, strict=True):
            write_one(time, frame)
        for number, frame in enumerate([*clip.frames, *clip.frames[::-1]]):
            write_two(number / 30, frame)
    assert faceage("dynamics one.mp4 two.mp4 -o out.csv --signals frames.csv")[0] == 0
    only, first, second = rows_of("out.csv")
    expected = dynamics.read_expression("one.mp4").features()
    assert {name: float(only[name]) for name in expected} == pytest.approx(expected, rel=1e-5)
    starts = [float(row["onset_start"]) * 30 for row in (first, second)]
    assert starts == pytest.approx([CORNERS[0], 2 * len(TIMES) - 1 - CORNERS[3]], abs=2.5)
    frames = rows_of("frames.csv")
    assert len(frames) == 3 * len(TIMES)
    assert min(float(row["smile"]) for row in frames if row["phase"] == "apex") > float(
        frames[0]["smile"]
    )


def test_frames_may_all_come_in_one_array(clip):
    def reused():
        pixels = np.empty_like(clip.frames[0])
        for time, frame in zip(clip.times, clip.frames, strict=True):
            pixels[:] = frame
            yield time, pixels

    (own,), (expected,) = map(scan_frames, (reused(), zip(clip.times, clip.frames, strict=True)))
    assert np.array_equal(own.expression.deformation, expected.expression.deformation)


def test_a_faint_smile_in_a_stern_face_is_found(photo):
    strengths, _ = smiles.smile_curve(2, 6, 1, 6)
    clip = smiles.Actor(photo).play(strengths[:16], head=0)
    with video_writer("faint.mp4") as write:
        for time, frame in zip(clip.times, clip.frames, strict=True):
            write(time, frame)
    (stretch,) = dynamics.scan_recording("faint.mp4")
    assert stretch.smile.max() < 0.5
    assert stretch.expression.phases is not None


def test_a_cut_between_two_still_faces_is_no_smile(actor):
    frames = actor.play(np.repeat([0, 1], 12), head=0)
    assert not any(each.expression.phases for each in scan_frames(zip(*frames[:2], strict=True)))


@pytest.mark.parametrize(("acted", "smiles"), [("DIS", False), ("NEU", False), ("HAP", True)])
def test_speech_and_disgust_are_no_smiles_however_the_lips_move(data, monkeypatch, acted, smiles):
    monkeypatch.setattr(dynamics.phases, "LEAST_RISE", 0.005)
    stretches = dynamics.scan_recording(data / f"clips/1001_DFA_{acted}_XX.flv")
    assert any(each.expression.phases for each in stretches) == smiles


def test_a_face_that_goes_or_never_comes_is_named(clip):
    blank = np.random.default_rng(0).integers(0, 256, clip.frames[0].shape, np.uint8)
    with pytest.raises(ValueError, match=r"at 0\.10 s the face is hidden"):
        dynamics.expression_from_frames(zip(TIMES, [*clip.frames[:3], blank], strict=False))
    with pytest.raises(ValueError, match="no frame shows a face"):
        dynamics.expression_from_frames([(0, blank)])


def test_other_programs_landmarks_give_the_same_smile(clip, faceage):
    save_track("mediapipe.csv", clip.vertices / (640, 360, 640))
    sparse = clip.vertices[:, list(SIXTY_EIGHT)]
    save_track("openface.csv", np.dstack([sparse[..., :2] + 7, sparse]), letters="xyXYZ")
    status, output, _ = faceage("dynamics mediapipe.csv openface.csv -o out.csv")
    assert (status, "width and height" in output) == (1, True)
    assert (
        faceage("dynamics mediapipe.csv openface.csv -o out.csv --overwrite --frame-size 640 360")[
            0
        ]
        == 0
    )
    dense, few = rows_of("out.csv")
    truth = dynamics.expression_from_landmarks(clip.times, clip.vertices).features()
    assert len(dense) == 9 + 735 + 1
    for row, tolerance in [(dense, 1e-3), (few, 0.08)]:
        assert float(row["onset_end"]) == pytest.approx(CORNERS[1] / 30, abs=0.04)
        assert float(row[key := "apex.mouth.mean_amplitude"]) == pytest.approx(
            truth[key], abs=tolerance
        )


@pytest.mark.parametrize(
    "more", ["", "--until onset --baseline displacement", "--label spontaneity"]
)
def test_age_that_is_planted_in_the_onset_is_learned(faceage, folder, more):
    rows, face = [], generic_face()
    for index, age in enumerate(np.random.default_rng(0).integers(10, 70, 30)):
        strengths = smiles.smile_curve(3, 4 + age // 3, 5, 8)[0] * (1 - 0.5 * (index % 2))
        points = np.array([smiles.smiling(face, each)[list(SIXTY_EIGHT)] for each in strengths])
        save_track(f"{index}.csv", points, np.arange(len(points)) / 30)
        rows.append(f"{index}.csv,{age},{['posed', 'felt'][index % 2]}\n")
    save_track("flat.csv", np.array([points[0]] * len(TIMES)))
    for name, own in [("train.csv", [*rows[:24], "flat.csv,9,felt\n"]), ("test.csv", rows[24:])]:
        (folder / name).write_text("path,age,spontaneity\n" + "".join(own))
    line = f"train train.csv --method dynamics --features none --kernel linear {more} -o m"
    status, _, messages = faceage(line, "--groups", "none")
    assert (status, "flat.csv: no expression found" in messages) == (0, True)
    assert json.loads(faceage("evaluate test.csv --model m --json")[1])["mae"] < 5
    assert faceage("dynamics 29.csv --model m")[0] == 0
    assert float(rows_of("29_dynamics.csv")[0]["age"]) == pytest.approx(age, abs=10)
    assert "no appearance" in faceage("train test.csv --method dynamics -o other")[2]


def smile_of_age(age, rate):
    """Return a smile whose onset is slower with age, filmed at `rate` frames a second."""
    onset = 0.3 + age / 80
    times = np.arange(0, onset + 1.6, 1 / rate)
    ramps = np.interp(times, np.cumsum([0.2, onset, 0.5, 0.6]), [0, 1, 1, 0])
    face = generic_face()
    pull = smiles.smiling(face, 1) - face
    strengths = (1 - np.cos(np.pi * ramps)) / 2
    return dynamics.expression_from_landmarks(times, face + strengths[:, None, None] * pull)


def test_a_model_gives_the_same_ages_at_another_frame_rate():
    ages, features = np.arange(10, 70, 3), DynamicFeatures()
    regressor = TwoLevelRegressor("none", "linear", C=1, n_dynamic=features.n_dynamic)
    model = make_pipeline(features, regressor).fit([smile_of_age(age, 30) for age in ages], ages)
    save_model(model, "m")
    for rate in (25, 60):
        estimates = load_model("m").predict([smile_of_age(age, rate) for age in (20, 35, 50)])
        assert estimates == pytest.approx([20, 35, 50], abs=5)


@pytest.mark.parametrize(
    ("kind", "until", "length"),
    [("deformation", "apex", 490), ("lbp-top", "offset", 35 * 3 * 59), ("vlbp", "onset", 35 * 256)],
)
def test_appearance_follows_the_dynamics_and_is_saved_with_them(tracked, kind, until, length):
    features = DynamicFeatures(kind, until, LBPFeatures(grid=(1, 1)))
    regressor = TwoLevelRegressor("none", "rbf", C=1, n_dynamic=features.n_dynamic)
    save_model(make_pipeline(features, regressor).fit([tracked] * 2, [20, 30]), "m")
    (row,) = load_model("m")[0].transform([tracked])
    assert np.array_equal(row[length:], features.appearance_.transform([tracked.neutral])[0])
