from functools import partial

import numpy as np
import pytest

from faceage_core import kernels

RNG = np.random.default_rng(0)
IMAGES = RNG.integers(0, 256, (2, 9, 20, 24), dtype=np.uint8)
VECTORS = RNG.random((2, 50, 25), np.float32)
TREE = kernels.fit_tree(VECTORS[0], 8)
POINTS = RNG.random((2, 9, 30, 3))

# Each kernel, two inputs, and its other arguments.
CASES = {
    "lbp": (IMAGES, 12, 1.5, "uniform"),
    "lbp_histograms": (IMAGES.astype(np.uint16), (2, 3)),
    "lbp_top": (IMAGES,),
    "vlbp": (IMAGES.astype(float),),
    "ring_samples": (IMAGES[:, 0].astype(np.float32),),
    "orientation_histograms": (IMAGES,),
    "bif": (IMAGES, 2, 4),
    "tree_codes": (VECTORS, TREE),
    "tree_weights": (VECTORS, TREE),
    "tree_histograms": (IMAGES, TREE, (2, 2)),
    "triangle_areas": (POINTS, RNG.integers(30, size=(40, 3))),
    "chain_marginals": (POINTS, RNG.random((3, 3))),
    "smooth_4253h_twice": (POINTS,),
    "k_closest_fit": (POINTS[..., :2].copy(), RNG.random((40, 2))),
    "mixture_fit": (POINTS[:, 0, :, :2].copy(), RNG.random((40, 2))),
}


@pytest.fixture(params=CASES)
def case(request):
    """Return a plan, an input that it has not seen, and Python's result for that."""
    kernel, ((example, source), *settings) = getattr(kernels, request.param), CASES[request.param]
    result = kernel(source, *settings)
    if isinstance(result, tuple):
        result = np.concatenate([*result[:2], result[2][..., None]], axis=-1)
    return kernels.plan(kernel, example, *settings), source, result


@pytest.fixture(
    params=[*(name for name in CASES if not name.endswith("_fit")), "patch_deformation"]
)
def call(request):
    (source, _), *settings = CASES.get(request.param) or (
        *CASES["triangle_areas"],
        np.arange(40) % 2,
    )
    return partial(getattr(kernels, request.param), source, *settings)
