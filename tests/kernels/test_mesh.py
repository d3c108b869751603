import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from faceage_core import kernels
from reference import mesh as reference


def mesh(frames, vertices, triangles):
    rng = np.random.default_rng(0)
    corners = rng.random((triangles, vertices)).argsort(axis=1)[:, :3]
    return rng.normal(size=(*frames, vertices, 3)), corners


@given(st.lists(st.integers(0, 20), max_size=2), st.integers(3, 30), st.integers(0, 150))
def test_areas_equal_herons(frames, vertices, triangles):
    arguments = mesh(frames, vertices, triangles)
    expected = reference.triangle_areas(*arguments)
    assert_allclose(kernels.triangle_areas(*arguments), expected, atol=1e-8)


def test_a_thin_triangle_keeps_its_precision():
    area = kernels.triangle_areas([[0, 0, 0], [2e6, 0, 0], [1e6, 1e-9, 0]], [[0, 1, 2]])
    assert_allclose(area, [1e-3], rtol=1e-12)


@given(st.integers(1, 20), st.integers(8, 300))
def test_deformation_equals_the_reference(frames, triangles):
    arguments = (*mesh((2, frames), 20, triangles), np.arange(triangles) % 8 - 1, frames // 2)
    expected = reference.patch_deformation(*arguments)
    assert_allclose(kernels.patch_deformation(*arguments), expected, rtol=1e-8)


def test_deformation_grows_with_the_square_of_size():
    vertices, triangles = mesh((), 9, 12)
    sizes = np.arange(1.0, 12)[:, None]
    signals = kernels.patch_deformation(vertices * sizes[..., None], triangles, np.arange(12) // 6)
    assert_allclose(signals, np.tile(sizes**2, 2))


@pytest.mark.parametrize("frames", [9, 17, 43])
def test_workers_and_layout_do_not_change_areas(frames):
    vertices, triangles = mesh((frames,), 40, 70)
    expected = kernels.triangle_areas(vertices, triangles, workers=1)
    vertices = np.asfortranarray(vertices)
    vertices.flags.writeable = False
    found = kernels.triangle_areas(vertices, np.asfortranarray(triangles, np.uint8), workers=3)
    assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("triangles", "cause"),
    [
        ([[0, 1, 5]], "index 5"),
        ([[0, 1, -1]], "index -1"),
        ([[0, 1, 2**32]], "out of range"),
        ([[0.0, 1.0, 2.0]], "whole numbers"),
        ([[0, 1, 2, 3]], r"\(T, 3\)"),
    ],
)
def test_bad_triangles_name_their_cause(triangles, cause):
    with pytest.raises(ValueError, match=cause):
        kernels.triangle_areas(np.zeros((2, 5, 3)), triangles)


@pytest.mark.parametrize("frames", [1, 19])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_vertex_that_is_not_finite_is_refused(frames, value):
    vertices, triangles = mesh((frames,), 11, 30)
    vertices[-1, -1, -1] = value
    with pytest.raises(ValueError, match="NaN"):
        kernels.triangle_areas(vertices, triangles)


def test_patches_without_area_are_refused():
    vertices, triangles = mesh((3,), 5, 2)
    with pytest.raises(ValueError, match="patch 1 has no triangles"):
        kernels.patch_deformation(vertices, triangles, [0, 2])
    with pytest.raises(ValueError, match="patch 0 has no area in frame 0"):
        kernels.patch_deformation(vertices * 0, triangles, [0, 1])
    with pytest.raises(ValueError, match="reference"):
        kernels.patch_deformation(vertices, triangles, [0, 1], reference=3)
