"""What all image kernels promise about their input."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from faceage_core import kernels

BATCH = np.random.default_rng(0).integers(0, 256, (3, 75, 37), dtype=np.uint8)
RING_TREE = kernels.fit_tree(kernels.ring_samples(BATCH).reshape(-1, 25), 8)
GRADIENT_TREE = kernels.fit_tree(kernels.orientation_histograms(BATCH).reshape(-1, 8), 8)
KERNELS = {
    "lbp": kernels.lbp,
    "lbp 16": partial(kernels.lbp, points=16, radius=2, method="nri_uniform"),
    "drop-in": partial(kernels.local_binary_pattern, P=8, R=1.5),
    "lbp histograms": partial(kernels.lbp_histograms, grid=(3, 2)),
    "bif": partial(kernels.bif, bands=2, orientations=4),
    "rings": kernels.ring_samples,
    "orientations": kernels.orientation_histograms,
    "soft": partial(kernels.tree_histograms, tree=RING_TREE, grid=(3, 2)),
    "hard": partial(
        kernels.tree_histograms,
        tree=GRADIENT_TREE,
        grid=(3, 2),
        local=kernels.Gradients(),
        soft=False,
    ),
}


@pytest.fixture(params=KERNELS)
def kernel(request):
    return KERNELS[request.param]


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_a_batch_equals_its_images_on_any_number_of_threads(kernel, workers):
    singles = [kernel(image, workers=1) for image in BATCH]
    assert_array_equal(kernel(BATCH, workers=workers), singles)
    assert_array_equal(kernel(BATCH[0], workers=workers), singles[0])


@pytest.mark.parametrize("dtype", ["u2", ">u2", "i2", "i8", "f2", "f4", ">f4", "f8"])
def test_the_pixel_type_does_not_matter(kernel, dtype):
    assert_allclose(kernel(BATCH.astype(dtype)), kernel(BATCH), rtol=1e-6)


def test_memory_layout_does_not_matter(kernel):
    unaligned = np.frombuffer(b"." + BATCH.astype("f4").tobytes(), "f4", offset=1)
    for view in [
        BATCH[::-1, ::2, ::-3],
        BATCH.transpose(0, 2, 1),
        np.broadcast_to(BATCH[0, 0], (9, 37)),
        unaligned.reshape(BATCH.shape),
    ]:
        assert_array_equal(kernel(view), kernel(view.copy()))


@pytest.mark.parametrize("grey", [0, 200])
def test_every_tiny_flat_image_works_or_is_too_small_for_the_grid(kernel, grey):
    needs_cells = "grid" in getattr(kernel, "keywords", {})
    for shape in np.ndindex(10, 10):
        image = np.full(shape, grey, np.uint8)
        if needs_cells and (shape[0] < 3 or shape[1] < 2):
            with pytest.raises(ValueError, match="does not fit"):
                kernel(image)
        elif needs_cells:
            assert kernel(image).sum() == pytest.approx(image.size)
        else:
            found = kernel(image)
            cells = 4 * sum(kernels.bif_cells(shape, 2))
            assert found.shape[:2] == ((cells,) if kernel is KERNELS["bif"] else shape)
            assert np.isfinite(kernel(image)).all()


def test_an_empty_batch_gives_an_empty_result(kernel):
    assert kernel(BATCH[:0]).shape == (0, *kernel(BATCH[0]).shape)


@pytest.mark.parametrize(
    ("images", "cause"),
    [
        (np.zeros((20, 20, 3), np.uint8), "colour"),
        (np.zeros((20, 20, 1), np.uint8), "colour"),
        (np.zeros((2, 20, 20, 4), np.uint8), "colour"),
        (np.zeros(20), "shape"),
        (np.float64(1), "shape"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.full((9, 9), -np.inf, np.float32), "-inf"),
        (np.full((9, 9), 1e300), "1e.300"),
        (np.zeros((9, 9), complex), "real numbers"),
        ("face.jpg", "real numbers"),
    ],
)
def test_bad_images_name_their_cause(kernel, images, cause):
    with pytest.raises(ValueError, match=cause):
        kernel(images)
