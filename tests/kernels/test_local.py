import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from faceage_core import kernels
from reference import local as reference

FILTERS = ["gaussian", "sobel1d", "sobel2d", "cubic", "diagonal", "prewitt"]

images = st.builds(
    lambda height, width, seed: np.random.default_rng(seed).integers(0, 256, (height, width), "u1"),
    st.integers(1, 12),
    st.integers(1, 20) | st.integers(120, 300),
    st.integers(0, 1000),
)


def test_ring_samples_of_a_face(portrait):
    samples = kernels.ring_samples(portrait)
    assert samples.shape == (125, 100, 25)
    assert_allclose(samples, reference.ring_samples(portrait), atol=1e-6)


@given(images, st.lists(st.sampled_from([0.25, 1, 1.5, 2, 3, 7]), min_size=1, max_size=3))
def test_ring_samples_equal_the_reference(image, radii):
    in_double = reference.ring_samples(image, radii)
    assert_allclose(kernels.ring_samples(image, radii), in_double, atol=1e-6)


@pytest.mark.parametrize("grey", [0, 1, 255])
def test_every_even_grey_gives_the_same_ring_samples(grey):
    assert_allclose(kernels.ring_samples(np.full((6, 6), grey, np.uint8)), 0.2, rtol=1e-6)


@pytest.mark.parametrize("gain", [1e-12, 1 / 255, 1e12])
def test_ring_samples_ignore_brightness(portrait, gain):
    assert_allclose(
        kernels.ring_samples(portrait * gain), kernels.ring_samples(portrait), atol=1e-6
    )


@pytest.mark.parametrize("gradient", FILTERS)
def test_orientation_histograms_of_a_face(portrait, gradient):
    assert_allclose(
        kernels.orientation_histograms(portrait, gradient=gradient),
        reference.orientation_histograms(portrait, gradient=gradient),
        rtol=1e-5,
        atol=5e-3,
    )


@given(
    images,
    st.sampled_from([0.3, 0.75, 1, 3]),
    st.integers(1, 17),
    st.integers(1, 20),
    st.sampled_from(FILTERS),
)
def test_orientation_histograms_equal_the_reference(image, sigma, block, bins, gradient):
    expected = reference.orientation_histograms(image, sigma, block, bins, gradient)
    found = kernels.orientation_histograms(image, sigma, block, bins, gradient=gradient)
    assert_allclose(found, expected, atol=2e-5 * expected.max() + 1e-4)


def test_magnitudes_equal_opencvs(portrait):
    x, y = (
        cv2.Sobel(portrait, cv2.CV_32F, *order, borderType=cv2.BORDER_REPLICATE)
        for order in [(1, 0), (0, 1)]
    )
    found = kernels.orientation_histograms(portrait, block=1, gradient="sobel2d").sum(axis=-1)
    assert_allclose(found, cv2.magnitude(x, y) / 8, rtol=1e-5)


@pytest.mark.parametrize("gradient", FILTERS)
@pytest.mark.parametrize("direction", range(8))
def test_a_ramp_votes_for_its_direction(gradient, direction):
    y, x = np.indices((21, 21))
    ramp = x * np.cos(direction * np.pi / 4) + y * np.sin(direction * np.pi / 4)
    found = kernels.orientation_histograms(ramp, block=5, gradient=gradient)[10, 10]
    assert_allclose(found, 25 * np.eye(8)[direction], atol=1e-3)


def test_a_flat_block_is_exactly_zero(portrait):
    image = portrait.copy()
    image[60:] = 137
    assert_array_equal(kernels.orientation_histograms(image)[70:], 0)


@pytest.mark.parametrize("radii", [(), 2, (0,), (np.inf,), (32,) * 4, "12"])
def test_bad_radii_are_refused(radii):
    with pytest.raises(ValueError, match=r"radi|samples"):
        kernels.ring_samples(np.zeros((5, 5)), radii)


@pytest.mark.parametrize("setting", [{"sigma": 0}, {"block": 0}, {"bins": -1}, {"gradient": "x"}])
def test_bad_gradient_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        kernels.orientation_histograms(np.zeros((5, 5)), **setting)
