import csv

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from faceage_core.io.gaze_tables import read_gaze, write_gaze
from faceage_core.io.schedules import read_schedule

POINTS = [(1.5, 2), (np.nan, np.nan)]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="p1.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "stimuli"),
    [
        ("stimulus,subject,x,y\na,p1,1.5,2\nb,p1,,7\n", ["a", "b"]),
        ("\ufeffMy study\n\nY;X;Stimulus\n2;1,5;a\n;;\nNA;NA;b\n", ["a", "b"]),
        ("RECORDING_SESSION_LABEL\tCURRENT_FIX_X\tCURRENT_FIX_Y\np1\t1.50\t2.00\np1\t.\t.\n", None),
        (
            "Study: x\n\nFixationIndex\tMappedFixationPointX\tMappedFixationPointY\t\n"
            "1\t1.5\t2\t\n2\t0\t0\t\n",
            None,
        ),
        ("MEDIA_NAME,FPOGX,FPOGY,FPOGV,\na,1.5,2,1,\nb,0.3,0.4,0,\n", ["a", "b"]),
    ],
    ids=["plain", "spreadsheet", "Data Viewer", "Tobii", "Gazepoint"],
)
def test_every_dialect_gives_the_same_gaze(saved, text, stimuli):
    gaze = read_gaze(saved(text))
    assert (gaze.stimuli, gaze.subjects) == (stimuli, ["p1", "p1"])
    assert_array_equal(gaze.points, POINTS)


def test_eyelink_samples_average_the_eyes_that_were_seen(saved):
    pytest.importorskip("pymovements", reason="needs the eyelink extra")
    text = (
        "MSG\t9 TRIALID 1\nMSG\t9 !V IMGLOAD CENTER images/cat.jpg 400 300\n"
        "START\t10 \tLEFT\tRIGHT\tSAMPLES\tEVENTS\n"
        "SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
        "10\t  1.0\t  1.0\t  9.0\t  2.0\t  3.0\t  9.0\t.....\n"
        "11\t   .\t   .\t  0.0\t   .\t   .\t  0.0\t.....\n"
        "12\t   .\t   .\t  0.0\t  5.0\t  6.0\t  9.0\t.....\n"
        "END\t13 \tSAMPLES\tEVENTS\tRES\t  47.75\t  45.92\n"
    )
    gaze = read_gaze(saved(text, "p1.asc"))
    assert gaze.stimuli == ["cat.jpg"] * 3
    assert_array_equal(gaze.points, [*POINTS, (5, 6)])
    with pytest.raises(ValueError, match=r"p2\.asc has no rows"):
        read_gaze(saved("hello", "p2.asc"))


def test_real_exports(data):
    sizes = {"18sat": 112, "FixData": 10_916, "P62": 1482, "User 1": 48}
    for start, size in sizes.items():
        (path,) = (data / "tracker-exports").glob(f"{start}*")
        assert read_gaze(path).points.shape == (size, 2)


def test_tables_with_other_columns_are_written_as_one(saved, tmp_path):
    gaze = read_gaze(
        saved("x,y,note,note\n1,2,a,b\n"), saved("note,y,x,pupil\n@c,4,3,-5\n", "p2.csv")
    )
    write_gaze(tmp_path / "out.csv", gaze, {"x": [0.1, np.nan], "y": [0.2, np.nan]})
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["raw_x", "raw_y", "note", "note", "pupil", "subject", "x", "y"],
            ["1", "2", "a", "b", "", "p1", "0.1", "0.2"],
            ["3", "4", "'@c", "", "-5", "p2", "", ""],
        ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "no column named x"),
        ("x,z\n1,2\n", "no column named y"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n1,left\n", "line 3: y is 'left'"),
        ("subject,x,y\np,1,2\n,1,2\n", "line 3: the subject is blank"),
    ],
)
def test_bad_tables_name_file_and_cause(saved, text, cause):
    with pytest.raises(ValueError, match=rf"p1\.csv.*{cause}"):
        read_gaze(saved(text))


def test_a_schedule_finds_the_row_of_each_time(saved):
    schedule = read_schedule(saved("start;end\n4;5,5\n1;2\n2;3\n"))
    assert schedule.rows_at(np.array([0, 1, 2, 3, 5, 9])).tolist() == [-1, 1, 2, -1, 0, -1]
    for text, cause in [("1,3\n2,4", "line 3: it starts before"), ("2,2", "line 2: the end")]:
        with pytest.raises(ValueError, match=cause):
            read_schedule(saved(f"start,end\n{text}"))
