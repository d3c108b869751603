"""The eye net's recipe, on one portrait that looks into the lens."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from skimage.data import astronaut

pytest.importorskip("torch", reason="needs the train extra")

from faceage_core import find_faces
from faceage_core.faces import mesh
from faceage_core.faces.eye_net import OUTPUT, EyeNet, mirrored_halves, shipped_eye_net
from faceage_core.training.recipes import runs
from faceage_core.training.recipes.eyes import canvases, samples
from faceage_core.training.recipes.eyes.canvases import Canvases
from faceage_core.training.recipes.eyes.labels import label_portraits
from faceage_core.training.recipes.labelling import TaughtFace, TaughtPhoto
from faceage_core.training.recipes.sets import Photo


@pytest.fixture(scope="module")
def head():
    return Image.fromarray(astronaut()).resize((380, 380), box=(130, 30, 320, 220))


@pytest.fixture(scope="module")
def taught(head, tmp_path_factory):
    """Three copies, whose meshes look at the camera, look aside, and are shut."""
    (face,) = find_faces(head)
    at_camera, away, shut = (face.landmarks.copy() for _ in range(3))
    away[[*mesh.LEFT_IRIS, *mesh.RIGHT_IRIS], 0] += 5
    for eye in mesh.LEFT_EYE, mesh.RIGHT_EYE:
        shut[list(eye), 1] = shut[eye[0], 1]
    folder, size, photos = tmp_path_factory.mktemp("portraits"), face.width + 1j * face.height, []
    for name, points in {"at camera": at_camera, "away": away, "hidden": shut}.items():
        head.save(path := folder / f"{name}.png")
        anchors = points[list(mesh.ANCHORS), :2]
        known = TaughtFace(1, complex(face.x, face.y) + size / 2, size, anchors, True, points)
        photos.append(TaughtPhoto(Photo("london", path, subject="1"), [known]))
    return photos


@pytest.fixture(scope="module")
def portraits(taught, tmp_path_factory):
    path = tmp_path_factory.mktemp("canvases") / "portraits.npz"
    return label_portraits(Canvases.cached(path, canvases.of_portraits(taught)))


def shipped_outputs(pixels):
    return shipped_eye_net()._net.on_planes(mirrored_halves(pixels))[OUTPUT]


def test_the_meshes_sort_the_portraits(portraits):
    for kind in "at camera", "away", "hidden":
        assert [Path(path).stem for path in portraits.faces.path[portraits.rows[kind]]] == [kind]
    assert portraits.directions[portraits.rows["away"]].real > 0.15


@pytest.mark.parametrize("turn", ["warped", "painted"])
def test_turned_eyes_look_where_their_labels_say(portraits, turn):
    rng = np.random.default_rng(0)
    faces = portraits.draw("clear", 60, rng)
    made = (
        samples.painted(faces, rng)
        if turn == "painted"
        else samples.nudged(faces, samples.Nudges(0.1, 0.1), rng)
    )
    x, y, _, _ = shipped_outputs(made.pixels).T
    for found, label in (x, made.directions.real), (y, made.directions.imag):
        assert np.corrcoef(found, label)[0, 1] > 0.9
        assert 0.6 < np.polyfit(label, found, 1)[0] < 1.3


def test_the_recipe_writes_a_symmetric_net_and_never_reads_a_test_person(taught, head):
    folder = Path("deepgaze/data/dataset/center")
    folder.mkdir(parents=True)
    strip = head.convert("L").resize((300, 115), box=(90, 112, 290, 189))
    for name in "0001_2m_0P_0V_0H.jpg", "0003_2m_0P_0V_5H.jpg":
        strip.save(folder / name)
    (folder / "0004_2m_0P_0V_0H.jpg").write_text("reading this would fail")

    net = EyeNet(runs.make_eye_net(taught, Path(), Path(), steps=2))._net
    pixels = np.random.default_rng(0).integers(0, 256, (5, 40, 160), np.uint8)
    own, mirrored = (net.on_planes(mirrored_halves(x))[OUTPUT] for x in (pixels, pixels[..., ::-1]))
    assert (own[:, 0] != 0).all()
    assert_allclose(mirrored * (-1, 1, 1, 1), own, atol=1e-5)
