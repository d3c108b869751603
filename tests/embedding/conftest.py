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
    "local_binary_pattern": (IMAGES, 8, 2, "ror"),
    "local_vectors": (IMAGES, kernels.Rings([1])),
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


# How to cut another shape from an input. The kernels that are not listed take images.
OTHER_SHAPES = {
    "tree_codes": np.s_[:7],
    "tree_weights": np.s_[:7],
    "triangle_areas": np.s_[:4],
    "chain_marginals": np.s_[:4, :11],
    "k_closest_fit": np.s_[:4, :11],
    "mixture_fit": np.s_[:5],
}


class Case:
    """A plan, and inputs that it has not seen: one in the example's shape, and one in another."""

    def __init__(self, name):
        self.kernel = getattr(kernels, name)
        (example, self.source), *self.settings = CASES[name]
        self.plan = kernels.plan(self.kernel, example, *self.settings)
        if name in OTHER_SHAPES:
            self.reshaped = self.source[OTHER_SHAPES[name]].copy()
        else:
            self.reshaped = np.tile(self.source[1:], 2)

    def expected(self, source):
        result = self.kernel(source, *self.settings)
        if isinstance(result, tuple):
            scale, shift, score = result
            return np.concatenate([scale, shift, score[..., None]], axis=-1)
        return result


@pytest.fixture(params=CASES)
def case(request):
    return Case(request.param)


@pytest.fixture(
    params=[*(name for name in CASES if not name.endswith("_fit")), "patch_deformation"]
)
def call(request):
    (source, _), *settings = CASES.get(request.param) or (
        *CASES["triangle_areas"],
        np.arange(40) % 2,
    )
    return partial(getattr(kernels, request.param), source, *settings)
