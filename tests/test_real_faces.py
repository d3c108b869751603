"""The shipped models on a sample of each public test set. `benchmarks/accuracy.py` uses all."""

import csv

import numpy as np
import pytest

from faceage_core import analyze
from faceage_core.io.images import read_rgb
from faceage_core.io.labels import read_labels


def test_scenes_without_faces(data):
    counts = [len(analyze(path)) for path in (data / "no-faces").glob("*.jpg")]
    assert len(counts) == 92
    assert sum(counts) <= 1


def test_women_are_female_and_men_male(data):
    labels = read_labels(data / "utkface/test.csv", gender=True)[:300]
    for gender in ("female", "male"):
        adults = [label for label in labels if label.gender == gender and label.age >= 18]
        assert np.mean([analyze(label.path)[0].gender == gender for label in adults]) > 0.92


@pytest.mark.parametrize(
    ("table", "most", "covered"), [("utkface/test.csv", 5.0, 0.85), ("fgnet/labels.csv", 5.5, 0.75)]
)
def test_ages_and_their_intervals(data, table, most, covered):
    labels = read_labels(data / table)
    found = [(label, face) for label in labels for face in analyze(label.path)[:1]]
    assert len(found) > 0.995 * len(labels)
    low, age, high = np.array([(face.age_low, face.age, face.age_high) for _, face in found]).T
    truth = np.array([label.age for label, _ in found])
    assert abs(age - truth).mean() < most
    assert np.mean((low <= truth) & (truth <= high)) > covered


def test_yaw_out_to_profile(data):
    with (data / "pointing04/labels.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if int(r["subject"]) > 10 and r["pitch"] == "0"]
    faces = [analyze(data / "pointing04" / row["path"])[0] for row in rows]
    yaws = np.array([float(row["yaw"]) for row in rows])
    assert abs(yaws - [face.yaw for face in faces]).mean() < 9


def test_intervals_hold_the_ages_of_profiles(data):
    labels = read_labels(data / "london/labels.csv", yaw=True)
    unseen = [each for each in labels if abs(each.yaw) == 90 and int(each.subject) % 2 == 0]
    pairs = [(label.age, analyze(label.path)[0]) for label in unseen if label.age >= 0]
    assert np.mean([face.age_low <= age <= face.age_high for age, face in pairs]) > 0.85


def test_smiles_are_seen_and_eyes_are_open(data):
    labels = read_labels(data / "london/labels.csv", trait="expression", yaw=True)
    unseen = [label for label in labels if label.yaw == 0 and int(label.subject) % 2 == 0]
    faces = [analyze(label.path)[0] for label in unseen]
    smiling = np.array([label.trait == "smiling" for label in unseen])
    assert np.mean([face.smile > 0.5 for face in faces] == smiling) > 0.9
    assert np.mean([face.expression == "happy" for face in faces] == smiling) > 0.85
    assert np.mean([face.eyes_open > 0.5 for face in faces]) > 0.95


def test_portraits_that_look_into_the_lens_and_their_mirror_images(data):
    labels = read_labels(data / "london/labels.csv", yaw=True)
    unseen = [label for label in labels if label.yaw == 0 and int(label.subject) % 2 == 0]
    images = [read_rgb(label.path) for label in unseen[::3]]
    faces = [[analyze(each)[0] for each in (image, image[:, ::-1])] for image in images]
    own, mirrored = np.array(
        [[(face.gaze_yaw, face.gaze_pitch) for face in pair] for pair in faces]
    ).swapaxes(0, 1)
    assert np.median(np.hypot(*own.T)) < 5
    assert np.median(np.hypot(*(own - mirrored * (-1, 1)).T)) < 2
