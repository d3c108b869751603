import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from faceage_core.faces.angles import head_angles, head_axes
from faceage_core.faces.squares import Pyramid, Square


@given(st.floats(-120, 120), st.floats(-85, 85), st.floats(-179, 179))
def test_angles_come_back_from_their_axes_even_in_profile(yaw, pitch, roll):
    axes = head_axes((yaw, pitch, roll))
    assert_allclose(axes @ axes.T, np.eye(2), atol=1e-12)
    assert_allclose(head_angles(axes * [[0.7], [1.2]]), (yaw, pitch, roll), atol=1e-6)


def test_the_signs_of_the_angles():
    assert_allclose(head_axes((90, 0, 0))[0], (1, 0, 0), atol=1e-12)  # the nose points right
    assert_allclose(head_axes((0, 90, 0))[0], (0, -1, 0), atol=1e-12)  # up
    assert_allclose(head_axes((0, 0, 90))[1], (0, 1, 0), atol=1e-12)  # the right ear goes down


@pytest.mark.parametrize("side", [8, 16 + 5j, 40j, -70 + 30j, 150])
def test_a_cut_samples_the_right_places_from_every_level(side):
    y, x = np.indices((255, 253), np.uint8)
    square = Square(126.3 + 120.6j, side)
    cut = Pyramid(np.dstack([x, y, x])).cut(square, 16).astype(float)
    offsets = (np.arange(16) - 7.5) / 16
    expected = square.centre + side * (offsets + 1j * offsets[:, None])
    levels = max(np.ceil(np.log2(abs(side) / 24)), 0)  # each rounds a ramp's halves up
    assert abs(cut[..., 0] + 1j * cut[..., 1] - expected).max() < 0.8 + 0.71 * min(levels, 1)


def test_a_cut_from_a_large_face_does_not_alias():
    checks = (np.indices((999, 999)).sum(axis=0) % 2 * 255).astype(np.uint8)
    assert Pyramid(checks).cut(Square(500 + 500j, 700 + 90j), 64).std() < 1


def test_a_square_turns_with_its_face_and_keeps_its_size_in_profile():
    frontal = np.array([-0.5, 0.5, 0.6j, -0.4 + 1.1j, 0.4 + 1.1j])
    square = Square.around(30j * frontal + 7, 2)
    assert square.side == pytest.approx(60j)
    assert Square.around(1j * frontal.imag, 2).side == pytest.approx(2)
    assert Square.around_eyes((-0.5, 0.5)) == pytest.approx(Square.around(frontal, 1))
