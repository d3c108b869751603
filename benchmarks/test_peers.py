"""Each kernel beside its peers, all on one thread. Each result is also checked."""

from functools import partial

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage.feature import local_binary_pattern

import inputs
import peers
from faceage_core import kernels

GRID = (7, 5)
FACES = [(61, 49), (125, 100), (224, 224), (480, 640)]


def sizes(shapes):
    return pytest.mark.parametrize("shape", shapes, ids=lambda shape: "x".join(map(str, shape)))


def contenders(*names):
    return pytest.mark.parametrize("name", ["ours", *names])


def label(shape):
    return " x ".join(map(str, shape))


@contenders("scikit-image")
@sizes([*FACES, (1080, 1920)])
@pytest.mark.parametrize(("points", "radius", "target"), [(8, 1, 100), (16, 2, 25)])
def test_lbp_codes(race, points, radius, target, shape, name):
    image = inputs.image(*shape)
    ours = partial(kernels.lbp, image, points, radius, workers=1)
    call = ours if name == "ours" else partial(local_binary_pattern, image, points, radius)
    codes = race(f"LBP codes, P={points} R={radius}", label(shape), target, name, call)
    assert np.mean(codes == ours()) > 0.98


@contenders("OpenCV LBPH")
@sizes(FACES)
def test_lbp_histograms(race, shape, name):
    if name != "ours" and not hasattr(cv2, "face"):
        pytest.skip("needs OpenCV contrib, which benchmarks/run installs")
    image = inputs.image(*shape)
    ours = partial(kernels.lbp_histograms, image, GRID, workers=1)
    call = ours if name == "ours" else partial(peers.lbph, image, GRID)
    found = race("LBP histograms, 7 x 5", label(shape), 30, name, call)
    if name == "ours":
        assert found.sum() == image.size
    else:  # LBPH has other labels and borders, so only its grid of frequencies can be checked
        assert_allclose(found.getHistograms()[0].reshape(*GRID, 256).sum(axis=-1), 1, rtol=1e-4)


@contenders("warpAffine")
@sizes(FACES)
def test_ring_samples(race, shape, name):
    image = inputs.image(*shape)
    ours = partial(kernels.ring_samples, image, workers=1)
    call = ours if name == "ours" else partial(peers.rings_by_warps, image)
    assert np.abs(race("Ring samples", label(shape), 6, name, call) - ours()).mean() < 1e-3


@contenders("OpenCV filters")
@sizes(FACES)
def test_orientation_histograms(race, shape, name):
    image = inputs.image(*shape)
    ours = partial(kernels.orientation_histograms, image, workers=1)
    call = ours if name == "ours" else partial(peers.orientations_by_opencv, image)
    totals = race("Orientation histograms", label(shape), 4, name, call).sum(axis=-1)
    assert np.corrcoef(totals.ravel(), ours().sum(axis=-1).ravel())[0, 1] > 0.95


@contenders("OpenCV BIF")
@sizes(FACES)
def test_bif(race, shape, name):
    if name != "ours" and not hasattr(cv2, "face"):
        pytest.skip("needs OpenCV contrib, which benchmarks/run installs")
    image = inputs.image(*shape)
    ours = partial(kernels.bif, image, workers=1)
    call = (
        ours if name == "ours" else partial(cv2.face.BIF_create(8, 16).compute, np.float32(image))
    )
    assert_allclose(race("BIF, 8 x 16", label(shape), 6, name, call).ravel(), ours(), atol=2e-5)


@pytest.mark.parametrize(
    ("soft", "name", "encoder"),
    [
        (True, "ours", None),
        (True, "blocked BLAS", peers.soft_encoder_by_blas),
        (False, "ours", None),
        (False, "NumPy", peers.hard_encoder_by_numpy),
        (False, "Numba", peers.hard_encoder_by_numba),
    ],
)
@sizes(FACES)
def test_encoding(race, shape, soft, name, encoder):
    image, tree = inputs.image(*shape), inputs.tree(256)
    ours = partial(kernels.tree_histograms, image, tree, GRID, soft=soft, workers=1)
    call = partial(encoder(tree, shape, GRID), image) if encoder else ours
    work, target = ("Soft encoding, 256 codes", 5) if soft else ("Hard encoding, 256 codes", 4)
    counts = race(work, label(shape), target, name, call)
    assert np.abs(counts.ravel() - ours().ravel()).sum() < 0.02 * image.size


@contenders("NumPy eigh")
@pytest.mark.parametrize("count", [12_500, 200_000, 1_000_000])
def test_fitting_a_tree(race, count, name):
    vectors = inputs.ring_vectors(count)
    fit = partial(kernels.fit_tree, workers=1) if name == "ours" else peers.tree_by_eigh
    tree = race("Fitting a PCA tree", f"{count:,} vectors", 3, name, partial(fit, vectors, 256))
    root = tree.directions[0] if name == "ours" else tree[0][0]
    assert abs(root @ kernels.fit_tree(vectors, 2).directions[0]) > 0.999


@contenders("libigl by frame", "libigl at once")
@sizes([(30, 200), (160, 898), (2000, 898)])
def test_triangle_areas(race, shape, name):
    mesh = inputs.mesh(*shape)
    ours = partial(kernels.triangle_areas, *mesh, workers=1)
    call = ours if name == "ours" else peers.areas_by_libigl(*mesh, name.endswith("once"))
    assert_allclose(race("Triangle areas", label(shape), 6, name, call), ours(), atol=1e-12)
