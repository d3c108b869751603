import numpy as np
import pytest
from numpy.testing import assert_array_equal

from faceage_core.io.gaze_tables import GazeColumns, read_gaze

pytest.importorskip("pymovements", reason="needs the eyelink extra")


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "p1.asc").write_text(text, encoding=encoding)
        return read_gaze(tmp_path / "p1.asc", **options)

    return read


def recording(script, names=("a.jpg", "b.jpg")):
    """Follow the script once for each name, one line a millisecond. A dot is a sample."""
    lines = {
        "id": "MSG\t{time} TRIALID {name}",
        "result": "MSG\t{time} TRIAL_RESULT 0",
        "picture": "MSG\t{time} !V IMGLOAD FILL {name}",
        "placed": "MSG\t{time} -1 !V IMGLOAD CENTER images\\{name} 400 300 80 60",
        "3_ago": "MSG\t{time} 3 !V IMGLOAD FILL {name}",
        "cross": "MSG\t{time} !V IMGLOAD TOP_LEFT cross.png 0 0",
        "start": "START\t{time} \tLEFT\tSAMPLES\tEVENTS\n"
        "SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2",
        ".": "{time}\t {time}.0\t 300.0\t 900.0\t...",
        "end": "END\t{time} \tSAMPLES\tEVENTS\tRES\t 30.00\t 30.00",
    }
    steps = [(word, name) for name in names for word in script.split()]
    return "".join(
        lines[word].format(time=time, name=name) + "\n"
        for time, (word, name) in enumerate(steps, 9)
    )


@pytest.mark.parametrize(
    "script",
    [
        "id picture start . . end result",
        "id start . placed . end",
        "id start . . end picture result",
        "id start . . end picture",
        "id start . . end result picture",
        "picture id start . . end result",
        "picture id start . . end",
        "start . id picture . end",
        "picture start . . end",
        "start . . end picture",
        "id picture start . . end cross 3_ago result",
    ],
)
def test_each_trials_samples_get_its_own_picture(read, script):
    assert read(recording(script)).stimuli == ["a.jpg"] * 2 + ["b.jpg"] * 2


def test_a_trials_later_picture_starts_at_its_own_time(read):
    gaze = read(recording("id cross start . . . . end 3_ago", ["a.jpg"]))
    assert gaze.stimuli == ["cross.png"] * 2 + ["a.jpg"] * 2


@pytest.mark.parametrize("picture", ["picture", "placed"])
def test_names_keep_their_spaces_and_accents(read, picture):
    names = ["scene 1.jpg", "scène 2"]
    assert read(recording(f"id start {picture} . end", names), "latin-1").stimuli == names


def test_folders_are_kept_only_to_tell_pictures_apart(read):
    text = recording("id picture start . end", ["glad/1.png", "sad/1.png", "sad/2.png"])
    assert read(text).stimuli == ["glad/1.png", "sad/1.png", "2.png"]


def test_trials_can_stand_for_stimuli(read):
    text = recording("id start . result . end", ["one", "two"])
    assert read(text).stimuli is None
    assert read(text, columns=GazeColumns(stimulus="trial")).stimuli == ["one", "", "two", ""]


def test_samples_average_the_eyes_that_were_seen(read):
    gaze = read(
        "START\t10 \tLEFT\tRIGHT\tSAMPLES\tEVENTS\n"
        "SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
        "10\t  1.0\t  1.0\t  9.0\t  2.0\t  3.0\t  9.0\t.....\n"
        "11\t   .\t   .\t  0.0\t   .\t   .\t  0.0\t.....\n"
        "12\t   .\t   .\t  0.0\t  5.0\t  6.0\t  9.0\t.....\n"
        "END\t13 \tSAMPLES\tEVENTS\tRES\t  47.75\t  45.92\n"
    )
    assert_array_equal(gaze.points, [(1.5, 2), (np.nan, np.nan), (5, 6)])
    with pytest.raises(ValueError, match=r"p1\.asc has no rows"):
        read("hello")
