import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import center_of_mass

from faceage_core.faces import align_face
from faceage_core.faces.align import face_box


@pytest.mark.parametrize(
    "eyes", [((200, 210), (230, 200)), ((150.5, 150), (250, 190)), ((100, 300), (420, 280))]
)
def test_the_eyes_land_in_their_places(eyes):
    y, x = np.indices((600, 520))
    width = np.hypot(*np.subtract(*eyes)) / 15
    image = sum(np.exp(-((x - eye[0]) ** 2 + (y - eye[1]) ** 2) / width**2) for eye in eyes)
    face = align_face(image.astype(np.float32), eyes)
    assert_allclose(center_of_mass(face[:, :64]), (36.5, 38.5), atol=0.05)
    assert_allclose(center_of_mass(face[:, 64:]), (36.5, 88.5 - 64), atol=0.05)


def test_an_aligned_face_stays_as_it_is():
    face = np.random.default_rng(0).integers(0, 256, (128, 128), np.uint8)
    eyes = ((38.5, 36.5), (88.5, 36.5))
    assert_array_equal(align_face(face, eyes), face)
    assert_allclose(face_box((38.5 + 36.5j, 88.5 + 36.5j)), (0, 0, 128, 128))


def test_shrinking_does_not_alias():
    checks = (np.indices((1200, 1200)).sum(axis=0) % 2 * 255).astype(np.uint8)
    assert np.ptp(align_face(checks, ((400, 400), (810, 420)))) < 10


@pytest.mark.parametrize(
    ("eyes", "cause"),
    [
        (((5, 5), (5, 5)), "apart"),
        (((5, 5), (500, 5)), "outside"),
        (((5, np.nan), (20, 5)), "outside"),
        (((40, 5), (5, 5)), "left in the image"),
        ((1, 2, 3), "left x"),
    ],
)
def test_impossible_eyes_name_their_cause(eyes, cause):
    with pytest.raises(ValueError, match=cause):
        align_face(np.zeros((50, 50), np.uint8), eyes)
