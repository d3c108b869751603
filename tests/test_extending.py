"""A new output, or a new method, is one module and one line in a registry."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import faceage_core
from faceage_core.age import AgeForest
from faceage_core.analysis.outputs import OUTPUTS
from faceage_core.analysis.outputs.base import Column, FaceOutput
from faceage_core.drawing import draw_faces
from faceage_core.faces.framing import Framing
from faceage_core.features import LBPFeatures
from faceage_core.io.video import video_writer
from faceage_core.training.methods import METHODS
from faceage_core.training.methods.base import Method, Option, pipeline


class Brightness(FaceOutput):
    standard_columns = (Column("brightness", decimals=0),)
    framing = Framing((16, 16), view=1.5)

    def estimate(self, batch):
        return batch.crops(self.framing).mean(axis=(1, 2, 3))

    def score(self, face, label):
        return {"brightness_mae": abs(face.brightness - float(label.cells["brightness"]))}

    @classmethod
    def draw(cls, pen, face, line_width):
        pen.point((0, 0), fill=(round(face.brightness), 0, 0))


def build_forest(seed, trees=300):
    return pipeline(features=LBPFeatures(grid=(1, 1)), age=AgeForest(trees, random_state=seed))


FOREST = Method(
    "forest", "LBP under a forest", build_forest, (Option("trees", "Many.", within=(1, 99)),)
)


@pytest.fixture(autouse=True)
def registered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OUTPUTS.append(Brightness)
    METHODS.append(FOREST)
    yield
    OUTPUTS.remove(Brightness)
    METHODS.remove(FOREST)


def column(path, name):
    with open(path, newline="") as file:
        return [float(row[name]) for row in csv.DictReader(file)]


def test_an_output_is_in_photos_tables_drawing_and_evaluation(faceage, photo, photo_path):
    (face,) = faceage_core.analyze(photo)
    (darker,) = faceage_core.analyze(np.asarray(photo) // 2)
    assert darker.brightness == pytest.approx(face.brightness / 2, abs=3)
    assert face.to_dict()["brightness"] == face.brightness
    assert draw_faces(photo, [face]).getpixel((0, 0)) == (round(face.brightness), 0, 0)
    assert f"brightness: {face.brightness:.0f}" in faceage("analyze", photo_path)[1]
    assert faceage_core.analyze_files(photo_path)["brightness"].tolist() == [round(face.brightness)]
    Path("t.csv").write_text(f"path,age,brightness\n{photo_path},78,{face.brightness + 5}\n")
    assert json.loads(faceage("evaluate t.csv --json")[1])["brightness_mae"] == pytest.approx(5)
    assert "brightness_mae: 5.00" in faceage("evaluate t.csv")[1]


def test_an_output_is_in_video_and_tracks(faceage, photo):
    small = np.asarray(photo.reduce(2))
    with video_writer("v.mp4") as write:
        for frame in range(4):
            write(frame / 10, small)
    assert faceage("analyze v.mp4 -o frames.csv --tracks tracks.csv")[0] == 0
    expected = pytest.approx(faceage_core.analyze(small)[0].brightness, abs=4)
    assert column("frames.csv", "brightness") == [expected] * 4
    assert column("tracks.csv", "brightness") == [expected]


def test_a_method_is_in_train_evaluate_compare_and_their_help(faceage, wrinkled):
    OUTPUTS.remove(Brightness)
    for index, face in enumerate(wrinkled[0]):
        Image.fromarray(face).save(f"{index}.png")
    rows = "".join(f"{index}.png,{age}\n" for index, age in enumerate(wrinkled[1]))
    Path("t.csv").write_text(f"path,age\n{rows}")
    try:
        assert faceage("train t.csv --aligned --method forest --trees 7 -o m")[0] == 0
        assert json.loads(faceage("evaluate t.csv --aligned --model m --json")[1])["mae"] < 10
    finally:
        OUTPUTS.append(Brightness)
    assert faceage_core.load_model("m")[-1].n_trees == 7
    line = "compare t.csv --aligned --method forest --method lbp --trees 7 --folds 2 --json"
    forest, lbp = json.loads(faceage(line)[1])["methods"]
    assert (forest["method"], forest["mean"] < 12, lbp["mean"] < 12) == ("forest", True, True)
    for command in ("train", "compare"):
        text = faceage(f"{command} --help")[1]
        assert "LBP under a forest" in text
        assert "--trees" in text
