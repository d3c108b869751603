from functools import cache

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from faceage_core import kernels
from reference import bif as reference


@cache
def case(shape, bands, orientations):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    return image, reference.bif(image, bands, orientations)


@pytest.mark.parametrize(
    ("shape", "bands", "orientations"),
    [
        ((23, 37), 8, 16),
        ((131, 18), 2, 4),  # more than one tile
        *[((9, 20), 1, count) for count in (1, 2, 3, 5, 12, 17, 19, 40)],
        *[((height, width), 3, 4) for height in (1, 2, 7) for width in (1, 2, 6)],
    ],
)
def test_bif_equals_the_plain_definition(shape, bands, orientations):
    image, expected = case(shape, bands, orientations)
    assert_allclose(kernels.bif(image, bands, orientations), expected, atol=2e-4)


def test_the_filters_are_opencvs():
    image = np.zeros((41, 41))
    image[20, 20] = 1
    theirs = cv2.getGaborKernel((11, 11), 4.5, 0.4, 5.6, 0.3, 0) * 0.3 / (2 * 4.5**2)
    ours = reference.gabor_response(image, 0.4, *reference.BANDS[1][1])
    assert_allclose(ours[15:26, 15:26], theirs, atol=1e-12)


def test_a_bright_even_image_has_no_deviation():
    assert kernels.bif(np.full((40, 40), 65535, np.uint16)).max() < 1e-3


@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.float64])
def test_types_batches_and_workers_change_nothing(portrait, dtype):
    faces = np.stack([portrait[:40, :50], portrait[40:80, 50:]])
    expected = [kernels.bif(face, 3, 6, workers=1) for face in faces]
    assert_array_equal(kernels.bif(faces.astype(dtype), 3, 6, workers=3), expected)
    assert kernels.bif(faces[:0], 3, 6).shape == (0, 6 * sum(kernels.bif_cells((40, 50), 3)))


@pytest.mark.parametrize("settings", [{"bands": 9}, {"bands": 0}, {"orientations": 65}])
def test_settings_past_their_limits_are_named(portrait, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        kernels.bif(portrait, **settings)
