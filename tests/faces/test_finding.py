import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image, ImageOps
from skimage import data as samples

from faceage_core import analyze, find_faces, models
from faceage_core.faces import detect, locate, mesh
from faceage_core.faces.squares import Pyramid

FACE_CENTRE, FACE_HEIGHT = np.array([264, 222]), 220  # in the photo


def centres(faces):
    return np.array([(face.x + face.width / 2, face.y + face.height / 2) for face in faces])


def paste(canvas, photo, centre, height):
    scale = height / FACE_HEIGHT
    copy = photo.resize([round(scale * size) for size in photo.size], Image.Resampling.LANCZOS)
    canvas.paste(copy, np.rint(centre - scale * FACE_CENTRE).astype(int).tolist())


def bareheaded(photo):
    """Another portrait, with its face where the photo has it."""
    return Image.fromarray(samples.astronaut()).resize(photo.size, box=(87, 2, 355, 316))


def assert_found_once(faces, wanted):
    assert len(faces) == len(wanted)
    for centre, height in wanted:
        distances = np.linalg.norm(centres(faces) - centre, axis=1)
        assert distances.min() < 0.15 * height
        assert faces[distances.argmin()].height == pytest.approx(height, rel=0.3)


@pytest.mark.parametrize("size", [32, 64, 128, 200, 640, 1500])
def test_a_face_that_fills_a_tight_crop(photo, size):
    (face,) = analyze(photo.resize((size, size), box=(170, 135, 360, 325)))
    assert face.height > 0.8 * size
    assert min(face.x, face.y) >= 0
    assert max(face.x + face.width, face.y + face.height) <= size + 1e-9


@pytest.mark.parametrize(
    "has_cap",
    [
        False,
        pytest.param(True, marks=pytest.mark.xfail(reason="see the limits on the detector's card")),
    ],
)
def test_small_faces_in_a_group(photo, has_cap):
    photo = photo if has_cap else bareheaded(photo)
    canvas = Image.fromarray(samples.coffee())
    wanted = [
        ((45 + 73 * x, 50 + 91 * y), 24 if has_cap else 27) for x in range(8) for y in range(4)
    ]
    for centre, height in wanted:
        paste(canvas, photo, centre, height)
    assert_found_once(analyze(canvas), wanted)
    assert analyze(canvas, min_size=80) == []


def test_faces_of_every_size_in_24_megapixels_and_on_the_seams_of_tiles(photo):
    canvas, photo = Image.new("RGB", (6000, 4000), "grey"), bareheaded(photo)
    seam = 1056  # the first, at the default size
    wanted = [((4200, 1500), 1400), ((2000, 2600), 500), ((seam, seam), 150), ((seam, 300), 60)]
    wanted += [((300, seam), 30), ((5900, 3900), 40), ((seam + 960, 400), 250)]
    for centre, height in wanted:
        paste(canvas, photo, centre, height)
    faces = analyze(canvas)
    assert_found_once(faces, wanted)
    assert faces[0].height > 1000


@given(st.integers(1, 5000), st.sampled_from([160, 320, 640, 768]))
def test_some_tile_answers_for_every_place_and_sees_around_it(length, tile):
    answered = np.zeros(length, bool)
    for start, first, last in detect._spans(length, tile):
        assert start < length
        places = np.arange(min(tile, length - start))
        own = places[(first <= places) & (places < last)]
        assert start == 0 or own.min() >= 56
        assert start + tile >= length or own.max() < tile - 56
        answered[start + own] = True
    assert answered.all()


@pytest.mark.parametrize(
    "name", ["coffee", "brick", "text", "gravel", "clock", "rocket", "chelsea"]
)
def test_pictures_without_people(name):
    assert analyze(getattr(samples, name)()) == []


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 900), (900, 2), (9, 9), (5, 40_000)])
def test_slivers_have_no_faces(shape):
    assert analyze(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) == []


def test_the_verifier_tells_a_face_from_a_collar_in_any_batch(photo):
    face, collar = (170, 110, 190, 220), (200, 370, 130, 150)
    is_face = np.random.default_rng(0).random(21) < 0.5
    boxes = [face if each else collar for each in is_face]
    chances = locate.shipped_verifier()(Pyramid(np.asarray(photo)), boxes)
    assert_allclose(chances, is_face, atol=0.1)


def test_the_verifier_overrules_the_detectors_doubts_both_ways(photo, monkeypatch):
    pyramid = Pyramid(np.asarray(photo))
    face = locate.shipped_detector()(pyramid, 100, 0.9)[0]._replace(score=0.4)
    collar = face._replace(score=0.8, box=(200, 370, 130, 150))
    monkeypatch.setattr(locate, "shipped_detector", lambda: lambda *_: [collar, face])
    assert [each.box for each in locate.Finder().detect(pyramid)] == [face.box]


def test_a_brass_button_in_a_sheet_of_portraits_is_no_face(photo):
    one = np.asarray(photo.resize((307, 360)))
    assert len(find_faces(np.tile(one, (2, 3, 1)))) == 6


def test_the_box_frames_a_face_whose_five_points_are_astray(photo):
    pyramid = Pyramid(np.asarray(photo))
    face = locate.shipped_detector()(pyramid, 100, 0.9)[0]
    found = locate.Finder().confirm(pyramid, face._replace(anchors=face.anchors + 280j))
    assert abs(found.square.centre - face.square.centre) < 10


def test_opencv_decodes_the_detector_as_we_do(photo):
    small = np.asarray(photo.resize((160, 192)))
    opencv = cv2.FaceDetectorYN.create(str(models.DETECTOR), "", (160, 192), 0.7)
    (theirs,) = opencv.detect(np.ascontiguousarray(small[..., ::-1]))[1]
    (ours,) = detect.Detector(models.DETECTOR)(Pyramid(small), min_size=16, min_score=0.7)
    assert_allclose(ours.box, theirs[:4], atol=2)  # we average the cells that agree
    assert_allclose(ours.anchors.view(float), theirs[4:14], atol=2)


@pytest.mark.parametrize("height", [90, 240, 600])
def test_the_quantised_detector_sees_what_the_exact_one_sees(photo, height):
    small = Pyramid(np.asarray(photo.resize((height * 5 // 6, height))))
    exact, fast = (
        detect.Detector(path)(small, min_size=24, min_score=0.7)[0]
        for path in (models.DETECTOR, models.FAST_DETECTOR)
    )
    assert fast.score == pytest.approx(exact.score, abs=0.05)
    assert_allclose(fast.box, exact.box, atol=0.03 * exact.box[3])


@pytest.mark.parametrize("turn", [0, -40, 20])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_landmarks_and_roll_follow_the_photo(photo, eyes, turn, mode):
    (upright,) = analyze(photo)
    (face,) = analyze(
        photo.convert(mode).rotate(-turn, Image.Resampling.BICUBIC, center=(260, 220))
    )
    expected = (
        (np.array(eyes) @ (1, 1j) - (260 + 220j)) * np.exp(1j * np.radians(turn)) + 260 + 220j
    )
    found = face.landmarks[[mesh.LEFT_IRIS[0], mesh.RIGHT_IRIS[0]], :2] @ (1, 1j)
    assert abs(found - expected).max() < 0.07 * abs(expected[1] - expected[0])
    assert face.roll - upright.roll == pytest.approx(turn, abs=3)


def test_the_mesh_is_a_face_in_three_dimensions(photo):
    (face,), (mirrored,) = analyze(photo), analyze(ImageOps.mirror(photo))
    points = face.landmarks[list(mesh.FIDUCIALS)]
    assert points.shape == (17, 3)
    assert (np.diff(points[:6, 0]) > 0).all()  # along the eyebrows
    assert (np.diff(points[6:12, 0]) > 0).all()  # along the eyes
    assert points[:6, 1].max() < points[6:12, 1].min() < points[14, 1] < points[15:, 1].min()
    assert points[:, 2].argmin() == 14  # the nose is nearest
    assert_allclose(
        [-mirrored.yaw, mirrored.pitch, -mirrored.roll], [face.yaw, face.pitch, face.roll], atol=6
    )


def test_a_file_that_is_no_detector_is_named(photo, tmp_path):
    (tmp_path / "d.onnx").write_text("text")
    with pytest.raises(ValueError, match=r"d\.onnx is not a detector"):
        analyze(photo, detector=tmp_path / "d.onnx")


def test_a_face_at_the_far_end_of_a_panorama(photo):
    head = np.asarray(photo.resize((96, 112), box=(130, 50, 400, 365)))
    panorama = np.pad(head, [(0, 0), (33_600, 0), (0, 0)])
    (near,), (far,) = analyze(panorama[:, -192:]), analyze(panorama)
    assert (far.x - 33_504, far.age) == pytest.approx((near.x, near.age), abs=2)


@pytest.mark.parametrize("degrees", [90, 135, 180, 270])
def test_a_turned_photo_gives_the_upright_age_and_the_true_roll(photo, degrees):
    (upright,), (turned,) = analyze(photo), analyze(photo.rotate(-degrees, 3, expand=True))
    assert turned.age == pytest.approx(upright.age, abs=3)
    assert abs((turned.roll - upright.roll - degrees + 180) % 360 - 180) < 5
