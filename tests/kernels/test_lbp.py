import platform

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from skimage.feature import local_binary_pattern

from faceage_core import kernels
from faceage_core._base import dispatch
from reference import lbp as reference
from reference.sampling import grid_sums

METHODS = ["default", "ror", "uniform", "nri_uniform"]


def noise(shape, seed=0, levels=256):
    return np.random.default_rng(seed).integers(0, levels, shape, dtype=np.uint8)


rounds_like_us = pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64"),
    reason="scikit-image's build may fuse multiplications and additions here, which moves ties",
)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("points", "radius"), [(8, 1), (4, 1), (8, 2), (16, 2), (7, 1.3), (24, 3)])
def test_equals_scikit_image_except_at_ties(portrait, points, radius, method):
    theirs = local_binary_pattern(portrait, points, radius, method)
    differs = kernels.lbp(portrait, points, radius, method) != theirs
    nearest_tie = np.abs(reference.rises(portrait, points, radius)).min(axis=-1)
    assert (nearest_tie[differs] < 1e-4).all()
    assert differs.mean() < 0.02


@pytest.mark.parametrize("method", ["uniform", "nri_uniform"])
@pytest.mark.parametrize("points", [32, 33, 64, 80])
def test_uniform_methods_take_more_points_than_a_word_has_bits(points, method):
    y, x = np.indices((40, 40))
    bumps = (30000 + 20000 * np.sin(x / 7.1 + 0.3) * np.cos(y / 5.3 + 0.2)).astype(np.uint16)
    theirs = local_binary_pattern(bumps, points, 4.5, method)
    assert len(np.unique(theirs)) > 10
    assert_array_equal(kernels.lbp(bumps, points, 4.5, method), theirs)


@given(
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.integers(1, 32),
    st.sampled_from([0.5, 1, 1.5, 2, 3, 11]),
    st.sampled_from(METHODS),
    st.integers(0, 1000),
)
def test_equals_the_reference(shape, points, radius, method, seed):
    image = np.random.default_rng(seed).random(shape)
    expected = reference.lbp(image, points, radius, method)
    assert_array_equal(kernels.lbp(image, points, radius, method), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("method", METHODS)
def test_true_ties_set_the_bit(dtype, method):
    image = noise((30, 30), levels=3)
    assert_array_equal(
        kernels.lbp(image.astype(dtype), method=method), reference.lbp(image, 8, 1, method)
    )


@rounds_like_us
@pytest.mark.parametrize("method", [*METHODS, "var"])
@pytest.mark.parametrize(("points", "radius"), [(8, 1), (4, 1), (7, 1.3), (16, 2), (24, 3)])
def test_the_drop_in_equals_scikit_image_at_ties_too(portrait, points, radius, method):
    few_greys = np.kron(noise((14, 100), levels=3), np.full((3, 3), 77, np.uint8))  # several tiles
    for image in [portrait[:40], few_greys, noise((1, 2)), noise((5, 9)).astype(np.int64) - 99]:
        ours = kernels.local_binary_pattern(image, P=points, R=radius, method=method)
        assert_array_equal(ours, local_binary_pattern(image, points, radius, method), strict=True)


@rounds_like_us
@pytest.mark.parametrize("method", ["uniform", "nri_uniform", "var"])
def test_the_drop_in_takes_many_points_and_a_large_radius(method):
    image = np.kron(noise((5, 6)), np.ones((9, 9), np.uint8))
    ours = kernels.local_binary_pattern(image, 8 * 10.0, 10.0, method)
    assert_array_equal(ours, local_binary_pattern(image, 80, 10.0, method))


def test_the_usual_way_to_count_bins_does_not_overflow(portrait):
    assert int(kernels.local_binary_pattern(portrait, 8, 1).max() + 1) == 256
    assert int(kernels.lbp(portrait, dtype=int).max() + 1) == 256


@pytest.mark.parametrize("dtype", ["u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
@pytest.mark.parametrize(("points", "radius"), [(8, 1), (12, 2)])
def test_labels_come_in_any_type_that_holds_them(portrait, points, radius, dtype):
    labels = kernels.lbp(portrait, points, radius, dtype=dtype)
    assert labels.dtype == dtype
    assert_array_equal(labels, kernels.lbp(portrait, points, radius))


@pytest.mark.parametrize("dtype", ["i8", "f8"])
def test_wide_types_keep_the_top_bit(dtype):
    assert (kernels.lbp(np.zeros((2, 70)), 32, dtype=dtype) == 2**32 - 1).all()


@pytest.mark.parametrize(
    ("points", "dtype", "cause"),
    [
        (8, "i1", "reach 255"),
        (9, "u1", "reach 511"),
        (25, "f4", "cannot hold"),
        (8, "f2", "must be"),
        (8, bool, "must be"),
        (8, np.dtype("u2").newbyteorder(), "native"),
    ],
)
def test_a_type_that_would_change_labels_is_refused(points, dtype, cause):
    with pytest.raises(ValueError, match=cause):
        kernels.lbp(noise((5, 5)), points, dtype=dtype)


def test_integer_arithmetic_decides_every_diagonal_exactly():
    rise, step = (grid.ravel() for grid in np.mgrid[-510:511, -255:256])
    centre = np.maximum.reduce([0 * rise, -step, -(rise // 2)])
    north, east, corner = centre + rise // 2, centre + rise - rise // 2, centre + step
    possible = np.maximum.reduce([north, east, corner]) <= 255
    blocks = np.array([[north, corner], [centre, east]])[..., possible].astype(np.uint8)
    codes = kernels.lbp(blocks.transpose(0, 2, 1).reshape(2, -1))[1, ::2]
    assert_array_equal(codes & 2 > 0, ((np.sqrt(2) - 1) * rise + step >= 0)[possible])


def test_double_precision_images_keep_their_tiny_differences():
    image = noise((12, 12))
    assert_array_equal(
        kernels.lbp(1 + image * 2.0**-40)[1:-1, 1:-1], kernels.lbp(image)[1:-1, 1:-1]
    )


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (12, 2.5)])
def test_tiles_leave_no_seams(points, radius):
    image = noise((70, 1100))
    clear = np.abs(reference.rises(image, points, radius)).min(axis=-1) > 1e-4
    theirs = local_binary_pattern(image, points, radius)
    assert_array_equal(kernels.lbp(image, points, radius)[clear], theirs[clear])


def test_codes_are_the_same_on_every_level(monkeypatch):
    image = noise((200, 200), levels=8).astype(np.float32) / 7
    codes = kernels.lbp(image, 24, 3)
    monkeypatch.setattr(dispatch, "lbp", dispatch.load("lbp", "baseline"))
    assert_array_equal(kernels.lbp(image, 24, 3), codes)


@pytest.mark.parametrize(
    ("shape", "grid", "points", "method", "bins"),
    [
        ((125, 100), (7, 5), 8, "nri_uniform", 59),
        ((61, 49), (61, 49), 8, "default", 256),
        ((45, 700), (2, 3), 16, "uniform", 18),
        ((9, 9), (1, 1), 6, "ror", 64),
    ],
)
def test_histograms_count_the_labels(shape, grid, points, method, bins):
    image = noise(shape)
    expected = grid_sums(np.eye(bins)[kernels.lbp(image, points, 1, method)], grid)
    assert_array_equal(kernels.lbp_histograms(image, grid, points, 1, method), expected)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"points": 0}, "points"),
        ({"points": 8.5}, "whole number"),
        ({"points": 33, "method": "default"}, "from 1 to 32"),
        ({"points": 24, "method": "ror"}, "bins"),
        ({"radius": np.nan}, "radius"),
        ({"radius": 1e9}, "radius"),
        ({"method": "var"}, "method"),
        ({"grid": (11, 1)}, "does not fit"),
        ({"grid": (0, 1)}, "at least one"),
        ({"grid": 3}, "rows, columns"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        kernels.lbp_histograms(noise((10, 10)), **settings)
