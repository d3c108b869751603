"""No command destroys a file, and no input stops another."""

import csv
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from faceage_core import analyze, find_faces
from faceage_core.io.outputs import written_whole
from faceage_core.io.video import video_writer


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, photo):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    photo.reduce(2).save("in/team.jpg")
    with video_writer("clip.mp4") as write:
        for frame in range(3):
            write(frame / 10, np.asarray(photo.reduce(2)))
    Path("labels.csv").write_text("path,age\nin/team.jpg,70\nin/team.jpg,20\n")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    ("line", "existing"),
    [
        ("analyze in -o mine.csv", "mine.csv"),
        ("analyze in -o mine.json", "mine.json"),
        ("analyze clip.mp4 --tracks mine.csv", "mine.csv"),
        ("analyze in --draw .", "team_faces.jpg"),
        ("analyze clip.mp4 --draw .", "clip_faces.mp4"),
        ("analyze in --crops .", "team_face0.jpg"),
        ("train labels.csv --method lbp -o mine.csv", "mine.csv"),
        ("evaluate labels.csv -o mine.csv", "mine.csv"),
        ("evaluate labels.csv --worst mine.png", "mine.png"),
        ("dynamics clip.mp4 -o res.csv", "res.png"),
        ("summarize labels.csv --plot mine.png", "mine.png"),
        ("demo", "faceage-demo.jpg"),
    ],
)
def test_an_existing_file_is_replaced_only_on_request(faceage, folder, line, existing):
    Path(existing).write_text("mine")
    before = contents(folder)
    status, _, messages = faceage(line)
    assert (status, f"{existing} exists already" in messages) == (1, True)
    assert contents(folder) == before
    assert faceage(f"{line} --overwrite")[0] == 0
    assert Path(existing).read_bytes() != b"mine"


def test_the_demo_runs_twice(faceage):
    assert [faceage("demo")[0] for _ in range(2)] == [0, 0]


def test_a_mistyped_input_empties_nothing_and_one_file_is_never_two_outputs(faceage, folder):
    faceage("analyze in -o out.csv")
    before = contents(folder)
    assert "there is no inn" in faceage("analyze inn -o out.csv --overwrite")[2]
    assert "the same file" in faceage("analyze in -o s.csv --tracks", folder / "s.csv")[2]
    assert contents(folder) == before


def test_a_failed_write_leaves_the_old_file_and_a_good_one_keeps_links():
    def fill_disk():
        with written_whole("labels.csv") as partial:
            partial.write_text("half")
            raise OSError(28, "No space left on device")

    before = contents(Path())
    with pytest.raises(OSError, match=r"space.*labels\.csv"):
        fill_disk()
    assert contents(Path()) == before
    Path("link.csv").symlink_to("labels.csv")
    with written_whole("link.csv") as partial:
        partial.write_text("new")
    assert Path("labels.csv").read_text() == "new"


def test_copies_are_no_inputs_but_a_users_file_of_such_a_name_is(faceage):
    shutil.copy("clip.mp4", "in")
    shutil.copy("in/team.jpg", "in/team_faces.jpg")
    for _ in range(3):
        output = faceage("analyze in --draw in --crops in --overwrite -o -")[1]
        assert {row["path"] for row in rows_of(output)} == {
            *("in/clip.mp4", "in/team.jpg", "in/team_faces.jpg")
        }
    assert len(os.listdir("in")) == 9
    assert Path("in/team_faces.jpg").read_bytes() == Path("in/team.jpg").read_bytes()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs FIFOs")
def test_odd_files_stop_nothing_else(faceage, photo):
    os.mkfifo("in/b.jpg")
    Image.new("RGB", (66_000, 8)).save("in/a_wide.png")
    shutil.copy("in/team.jpg", f"in/{'n' * 247}.jpg")
    Image.new("RGB", (99, 99)).save("in/pages.tif", save_all=True, append_images=[photo.copy()])
    status, output, _ = faceage("analyze in --draw marked -o -")
    found = [(row["path"][3:8], row["frame"], row["status"][:5]) for row in rows_of(output)]
    assert (status, len(os.listdir("marked"))) == (1, 5)
    assert found == [
        ("a_wid", "", "no fa"),
        ("b.jpg", "", "error"),
        ("nnnnn", "", "ok"),
        ("pages", "0", "no fa"),
        ("pages", "1", "ok"),
        ("team.", "", "ok"),
    ]


def test_a_copy_that_cannot_be_saved_costs_no_row(faceage):
    Path("marked").mkdir()
    Path("marked/in").write_text("a file in the folder's place")
    shutil.copy("clip.mp4", "in")
    status, output, _ = faceage("analyze in clip.mp4 --draw marked -o -")
    statuses = [row["status"][:5] for row in rows_of(output)]
    assert (status, statuses) == (1, ["ok"] * 3 + ["error", "ok", "error"] + ["ok"] * 3)


def test_json_landmarks_and_crops(faceage):
    (face,) = analyze("in/team.jpg")
    (row,) = json.loads(faceage("analyze in --json --landmarks --crops heads")[1])
    assert [row[f"{axis}_477"] for axis in "xyz"] == pytest.approx(face.landmarks[477], abs=0.01)
    assert row["age"] == round(face.age, 1)
    (cropped,) = find_faces(row["crop"])
    assert abs(cropped.roll) < 4
    assert cropped.x + cropped.width / 2 == pytest.approx(112, abs=10)
    faceage("analyze in --landmarks --crops heads -o out.json --overwrite")
    assert json.loads(Path("out.json").read_text()) == [row]
