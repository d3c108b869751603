import csv
import errno
import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.ndimage import gaussian_filter


def write(name, rows, header="stimulus,subject,x,y"):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def read(name):
    with open(name, newline="") as file:
        return list(csv.DictReader(file))


def points(rows):
    return np.array([[float(row[axis] or "nan") for axis in "xy"] for row in rows])


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch, looks):
    """Write true.csv, a distorted signal.csv, and a picture of each stimulus's spots."""
    monkeypatch.chdir(tmp_path)
    rows = [(f"s{s}", f"v{v}", *p) for s in range(6) for v in range(6) for p in looks(s, 12, v)]
    write("true.csv", rows)
    write("signal.csv", [(s, v, x / (70 + 9 * int(v[1])) - 3, 5 - y / 40) for s, v, x, y in rows])
    Path("pictures").mkdir()
    for stimulus in range(6):
        counts = np.histogram2d(
            *looks(stimulus, 4000, 99).T[::-1], (600, 800), [(0, 600), (0, 800)]
        )[0]
        glow = gaussian_filter(counts, 8)
        Image.fromarray(np.uint8(255 * glow / glow.max())).save(f"pictures/s{stimulus}.png")
    return np.array([row[2:] for row in rows])


@pytest.mark.parametrize(
    ("source", "most"),
    [("--templates true.csv", 8), ("--saliency pictures", 12), ("--images pictures", 35)],
)
def test_calibrating_keeps_the_rows_and_finds_the_gaze(faceage, truth, source, most):
    assert faceage(f"gaze calibrate signal.csv {source} -o out.csv")[0] == 0
    before, after = read("signal.csv"), read("out.csv")
    assert [list(row.values()) for row in before] == [list(row.values())[:4] for row in after]
    assert list(after[0])[2:] == ["raw_x", "raw_y", "x", "y", "uncertainty", "calibration"]
    assert np.linalg.norm(points(after) - truth, axis=1).mean() < most


def test_a_subject_is_not_their_own_template(faceage):
    write("one.csv", [row.values() for row in read("true.csv") if row["subject"] == "v0"])
    status, _, messages = faceage("gaze calibrate one.csv --templates one.csv -o out.csv")
    assert (status, "no templates: 1 (v0). Nobody with another name" in messages) == (1, True)
    assert np.isnan(points(read("out.csv"))).all()


def test_gaps_text_and_rows_without_templates(faceage):
    extra = [("s0", "v0", "NA", 1), ("=cmd()", "v0", -3, 5), ("", "v0", -3, 5)]
    write(
        "more.csv", [*extra, *(row.values() for row in read("signal.csv"))], "Stimulus,subject,X,Y"
    )
    faceage("gaze calibrate more.csv --templates true.csv -o out.csv")
    gap, formula, blank, *_ = rows = read("out.csv")
    assert (gap["x"], gap["y"], formula["stimulus"], formula["raw_x"]) == ("", "", "'=cmd()", "-3")
    assert_allclose(points([formula, blank]), [(0, 0)] * 2, atol=15)
    faceage("gaze calibrate out.csv --templates true.csv -o again.csv")
    again = read("again.csv")
    assert_allclose(points(again), points(rows))
    assert [row["raw_raw_x"] for row in again] == [row["raw_x"] for row in rows]


def test_other_columns_are_named_by_options(faceage, truth):
    rows = [[*row.values(), int(row["stimulus"] > "s2")] for row in read("signal.csv")]
    write("mine.csv", rows, "page,who,yaw,pitch,day")
    line = "gaze calibrate mine.csv --templates true.csv -o out.csv"
    assert "--xy-columns" in faceage(line)[2]
    named = "--xy-columns yaw pitch --stimulus-column page"
    assert "'who' look like subjects" in faceage(f"{line} {named}")[2]
    assert faceage(f"{line} {named} --subject-column who --session-column day")[0] == 0
    after = read("out.csv")
    assert np.linalg.norm(points(after) - truth, axis=1).mean() < 12
    assert (after[0]["mapping"], after[-1]["mapping"]) == ("v0, session 0", "v5, session 1")
    assert faceage(f"gaze plot out.csv {named} --stimulus s1 -o plots")[0] == 0
    with Image.open("plots/s1_gaze.png") as plot:
        assert plot.width > plot.height


def test_lost_samples_stay_blank_and_are_named(faceage, truth):
    rows = [list(row.values()) for row in read("signal.csv")]
    write("lossy.csv", [each for row in rows for each in (row, [*row[:2], 9999, 9999])])
    _, _, messages = faceage("gaze calibrate lossy.csv --templates true.csv -o out.csv")
    found = points(read("out.csv"))
    assert "(9999, 9999) count as lost" in messages
    assert np.isnan(found[1::2]).all()
    assert np.linalg.norm(found[::2] - truth, axis=1).mean() < 8


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("calibrate signal.csv --templates true.csv -o out.csv", "out.csv"),
        ("describe true.csv -o out.csv", "out.csv"),
        ("plot true.csv --stimulus s0 -o .", "s0_gaze.png"),
    ],
)
def test_an_existing_file_is_replaced_only_on_request(faceage, line, output):
    Path(output).write_text("mine")
    status, _, messages = faceage(f"gaze {line}")
    assert (status, "give --overwrite" in messages, Path(output).read_text()) == (1, True, "mine")
    assert faceage(f"gaze {line} --overwrite")[0] == 0
    assert Path(output).stat().st_size > 100


def test_track_refuses_an_existing_file_before_it_opens_the_video(faceage):
    line = "gaze track true.csv true.csv --templates true.csv -o signal.csv"
    assert "signal.csv exists already" in faceage(line)[2]


def test_a_full_disk_leaves_the_earlier_output(faceage, monkeypatch):
    Path("out.csv").write_text("mine")
    full = Mock(side_effect=OSError(errno.ENOSPC, "No space left on device"))
    monkeypatch.setattr("faceage_core.io.tables.number_text", full)
    status, _, messages = faceage(
        "gaze calibrate signal.csv --templates true.csv -o out.csv --overwrite"
    )
    assert (status, "No space" in messages, Path("out.csv").read_text()) == (1, True, "mine")


def test_the_distortion_experiment(faceage):
    one, six = (
        json.loads(
            faceage(f"gaze evaluate true.csv --stimuli {n} --pixels-per-degree 24 --json")[1]
        )
        for n in (1, 6)
    )
    assert (one["n"], six["n"], six["unit"]) == (36, 6, "degrees")
    assert six["error"] < 0.4 < 5 < six["before"]
    assert six["error"] < one["error"] < 1.5
    assert (
        "Fits: 36" in faceage("gaze evaluate true.csv --method mixture --screen 800 600 40 60")[1]
    )


def test_pictures_and_descriptions(faceage):
    faceage("gaze calibrate signal.csv --templates true.csv -o out.csv")
    assert faceage("gaze plot out.csv --images pictures --stimulus s1 -o plots")[0] == 0
    with Image.open("plots/s1_gaze.png") as plot:
        assert plot.width > plot.height  # before and after, side by side
        assert len(plot.getcolors(2**24)) > 1000
    write("odd.csv", [("../$x^$", "$v^$", 1, 2), ("long" * 99, "_v", 1, 2)])
    assert faceage("gaze plot odd.csv -o plots")[0] == 0
    assert len(list(Path("plots").iterdir())) == 3
    faceage("gaze describe true.csv --images pictures -o about.csv")
    assert all(float(row["heterogeneity"]) > 0 < float(row["gamma"]) for row in read("about.csv"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("calibrate signal.csv -o out.csv", "either --templates"),
        ("calibrate signal.csv --templates true.csv -o true.csv", "overwrite"),
        ("calibrate signal.csv --templates true.csv -o out.xlsx", ".csv"),
        ("calibrate signal.csv --templates other.csv -o out.csv", "none of the viewers' stimuli"),
        ("calibrate other.csv --images pictures -o out.csv", "no image named like"),
        (
            "calibrate signal.csv --templates true.csv -o out.csv --method closest --affine",
            "--affine",
        ),
        (
            "calibrate signal.csv --templates true.csv -o out.csv --stimulus-column page",
            "named page",
        ),
        ("calibrate signal.csv --templates true.csv -o out.csv --xy-columns u v", "named u"),
        ("evaluate true.csv --stimuli 7", "no viewer has"),
        ("plot true.csv --subject v9 -o plots", "no subject 'v9'"),
        ("track true.csv when.csv --templates true.csv -o out.csv", "not a video"),
        (
            "track true.csv when.csv --templates true.csv -o out.csv --signal manifold",
            "--template-subject",
        ),
    ],
)
def test_mistakes_get_one_message(faceage, line, cause):
    write("other.csv", [("elsewhere", "v", 1, 2)])
    write("when.csv", [("s0", 0, 1)], "stimulus,start,end")
    status, _, messages = faceage(f"gaze {line}")
    assert (status, cause in messages, messages.count("\n")) == (1, True, 1)
    assert not Path("out.csv").exists()
