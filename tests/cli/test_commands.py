import csv
import json
import sys

import pytest
from PIL import Image

from faceage_core.cli import main
from faceage_core.cli.demo import EYES


@pytest.fixture
def faceage(monkeypatch, capsys):
    """Run the command; return its status, output and messages."""

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["faceage", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, wrinkled):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "faces").mkdir()
    rows = []
    for index, (face, age) in enumerate(zip(*wrinkled, strict=True)):
        Image.fromarray(face).save(f"faces/{index:03}.png")
        rows.append(f"faces/{index:03}.png,{age},8,9,20,9\n")
    header = "path,age,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"
    (tmp_path / "train.csv").write_text(header + "".join(rows[:120]))
    (tmp_path / "test.csv").write_text(header + "".join(rows[120:]))
    return tmp_path


def test_demo_gives_an_old_face_an_old_age(faceage):
    status, output, _ = faceage("demo")
    assert status == 0
    assert 60 < float(output.split("Estimated age: ")[1].split()[0]) < 90


@pytest.mark.parametrize(
    ("method", "aligned"),
    [
        ("ief --codes 16", "--aligned"),
        ("gef --codes 16 --hard --per-patch", ""),
        ("lbp", "--aligned"),
    ],
)
def test_train_then_evaluate_and_analyze(faceage, folder, wrinkled, method, aligned):
    assert faceage(f"train train.csv --method {method} {aligned} -o m.faceage")[0] == 0
    status, output, _ = faceage(
        f"evaluate test.csv --model m.faceage {aligned} --json --plot p.png"
    )
    report = json.loads(output)
    assert (status, report["n"], report["missed"]) == (0, 40, 0)
    assert report["mae"] < 10  # the median age gives 20
    with Image.open("p.png") as plot:
        assert len(plot.getcolors(2**24)) > 50
    where = aligned or "--eyes 8 9 20 9"
    output = faceage(f"analyze faces/000.png --model m.faceage {where}")[1]
    assert float(output.split()[-2]) == pytest.approx(wrinkled[1][0], abs=8)


def test_a_bad_file_gets_its_row_and_the_rest_go_on(faceage, folder):
    (folder / "=1+1.jpg").write_text("not a picture")
    status, _, messages = faceage("analyze =1+1.jpg faces --aligned -o out.csv")
    with open("out.csv", newline="") as file:
        bad, *good = csv.DictReader(file)
    assert (status, "1 of 161" in messages) == (1, True)
    assert (bad["path"], bad["age"], bad["status"][:5]) == ("./=1+1.jpg", "", "error")
    assert {(row["status"], row["width"]) for row in good} == {("ok", "28")}


def test_json_lines_have_every_column(faceage, folder, photo_path):
    assert faceage("analyze -o out.jsonl --eyes", *EYES[0], *EYES[1], photo_path)[0] == 0
    row = json.loads((folder / "out.jsonl").read_text())
    assert (len(row), row["status"], row["yaw"]) == (18, "ok", None)
    assert row["age"] > 60


def test_evaluate_accounts_for_every_row(faceage, folder):
    (folder / "t.csv").write_text("path,age\nfaces/000.png,3\nabsent.png,4\nfaces/001.png,\n")
    _, output, messages = faceage("evaluate t.csv --aligned")
    assert "Faces: 1 (1 missed)" in output
    assert "line 3: absent.png" in messages
    assert "no age, the first on line 4" in messages


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("analyze faces", "--aligned"),
        ("analyze faces --eyes 1 2 9 2", "one photo"),
        ("analyze faces --aligned -o out.xlsx", ".csv or .jsonl"),
        ("analyze faces --aligned --model train.csv", "not a faceage model"),
        ("train train.csv -o train.csv", "overwrite"),
        ("train train.csv -o nowhere/m", "no folder"),
        ("train train.csv -o m --method lbp --hard", "no codes"),
        ("train train.csv -o m --codes 100", "power of two"),
        ("train holes.csv -o m --aligned", "line 3: absent.png"),
        ("train holes.csv -o m", "left_eye_x"),
        ("train same.csv -o m --aligned", "two different ages"),
        ("evaluate test.csv --plot faces/130.png", "overwrite"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(faceage, folder, line, cause):
    (folder / "holes.csv").write_text("path,age\nfaces/000.png,3\nabsent.png,4\n")
    (folder / "same.csv").write_text("path,age\nfaces/000.png,3\nfaces/001.png,3\n")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    status, _, messages = faceage(line)
    assert status == 1
    assert cause in messages
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
