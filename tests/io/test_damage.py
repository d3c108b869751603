"""Our own parsers, on text that has been cut and scribbled on."""

import numpy as np
import pytest

from faceage_core.dynamics import read_expression
from faceage_core.dynamics.face_model import generic_face
from faceage_core.faces.mesh import SIXTY_EIGHT
from faceage_core.io.gaze_tables import read_gaze
from faceage_core.io.labels import read_labels
from faceage_core.io.schedules import read_schedule

POINTS = ",".join(f"{value:.0f}" for value in generic_face()[list(SIXTY_EIGHT)].T.ravel())
PARSERS = {
    "labels": (
        lambda path: read_labels(path, eyes=None, gender=True, trait="look", yaw=True),
        "path,age,gender,look,yaw\na.jpg,3,f,sad,0\nb.jpg,40,M,glad,-45\n",
    ),
    "gaze": (read_gaze, "stimulus,subject,x,y\na,s,1.5,2\nb,s,.,4\n"),
    "schedule": (
        lambda path: read_schedule(path, "stimulus"),
        "stimulus,start,end\na,0,1\nb,1,2\n",
    ),
    "landmarks": (
        read_expression,
        f"time,{','.join(f'{axis}{at}' for axis in 'xyz' for at in range(68))}\n"
        + "".join(f"0.{frame},{POINTS}\n" for frame in range(4)),
    ),
}
SCRIBBLES = [*(bytes([each]) for each in b',;"\n\r\t\0\xff-'), b"", b"1e999", b"9" * 30, b"nan"]


@pytest.mark.parametrize("name", PARSERS)
def test_a_parser_reads_damaged_text_or_raises_a_value_error(name, tmp_path):
    (parse, text), path, rng = PARSERS[name], tmp_path / "t.csv", np.random.default_rng(0)
    outcomes = set()
    for _ in range(300):
        data = bytearray(text.encode())
        for at in rng.integers(len(data), size=rng.integers(3)):
            data[at : at + rng.choice([1, 1, 9, 10**6])] = SCRIBBLES[rng.integers(len(SCRIBBLES))]
        path.write_bytes(data)
        try:
            outcomes.add(parse(path) is not None)
        except ValueError:
            outcomes.add(False)
    assert outcomes == {True, False}
