"""Each kernel beside what this machine could do at best, and on settings that it was not tuned for.

A kernel's limit is the longer of two times. One is its arithmetic at the rate of BLAS's `sgemm`.
The other is moving its input and output at the rate of a plain copy of as many bytes.
"""

import sys
import timeit
from functools import cache, partial
from time import thread_time

import numpy as np
import pytest

import inputs
from commands import run
from faceage_core import kernels as k
from faceage_core.pose import smoothing

FACE, PIXELS = inputs.image(125, 100), 12_500
# An operation is one float32 lane of one instruction, so a double counts 2 and a byte a quarter.
# Counting into a histogram, or a square root, holds up about as many lanes as two whole vectors.
COUNT, ROOT, RINGS = 32, 8, 16 * 4 + 25 * 2

KERNELS = {
    "LBP codes, P=8 R=1": (k.lbp, lambda: [FACE], PIXELS * 14),
    "LBP codes, P=16 R=2": (k.lbp, lambda: [FACE, 16, 2], PIXELS * (12 * 13 + 4 * 2)),
    "LBP histograms": (k.lbp_histograms, lambda: [FACE], PIXELS * (14 + 10 + COUNT)),
    "LBP-TOP": (k.lbp_top, lambda: [inputs.faces(75)], 69 * PIXELS * 3 * (60 + 40 + COUNT)),
    "VLBP": (k.vlbp, lambda: [inputs.faces(75)], 69 * PIXELS * (16 + COUNT)),
    "Ring samples": (k.ring_samples, lambda: [FACE], PIXELS * RINGS),
    "Orientation histograms": (
        k.orientation_histograms,
        lambda: [FACE],
        PIXELS * (26 + 22 + 2 * ROOT + 8 * 13),
    ),
    "Soft encoding, exact": (
        partial(k.tree_histograms, exact=True),
        lambda: [FACE, inputs.tree(256)],
        PIXELS * (RINGS + 255 * 42),
    ),
    "Hard encoding": (
        partial(k.tree_histograms, soft=False),
        lambda: [FACE, inputs.tree(256)],
        PIXELS * (RINGS + 8 * 50 + COUNT),
    ),
    "BIF": (k.bif, lambda: [FACE], PIXELS * 17_600),
    "Fitting a PCA tree": (
        k.fit_tree,
        lambda: [inputs.ring_vectors(200_000)],
        200_000 * 8 * (325 // 2 + 50 + 4 * COUNT),
    ),
    "Triangle areas": (
        k.triangle_areas,
        lambda: inputs.mesh(160, 898),
        160 * 898 * 2 * (16 + 2 * ROOT),
    ),
    "K-closest fit": (
        k.k_closest_fit,
        lambda: [inputs.gaze(12, 1), inputs.gaze(140, 2)],
        51 * 12 * 24 * 28,  # for each epoch, point and candidate
    ),
    "Mixture fit": (
        k.mixture_fit,
        lambda: [inputs.gaze(12, 1), inputs.gaze(140, 2)],
        7 * 28 * (20 * 140 + 51 * 12),
    ),
    "Chain marginals": (
        k.chain_marginals,
        lambda: [inputs.noise(300, 181), smoothing._papers_gaussian()],
        300 * 2 * 2 * 181**2,
    ),
    "4253H-twice": (k.smooth_4253h_twice, lambda: [inputs.noise(1400, 160)], 224_000 * 2 * 2 * 22),
    "Joint inference": (
        k.joint_inference,
        lambda: [
            inputs.noise(*each).astype("f")
            for each in [(1000, 100), (1000, 2), (1000, 4, 3), (81, 2, 100)]
        ],
        1000 * 16_200 * 2,
    ),
}


def best_time(call):
    return min(timeit.repeat(call, timer=thread_time, number=3, repeat=20)) / 3


@cache
def operations_a_second():
    square = np.ones((768, 768), np.float32)
    return 768**3 / best_time(lambda: square @ square)


@pytest.mark.parametrize("name", KERNELS)
def test_limit(race, benchmark, name):
    kernel, make, operations = KERNELS[name]
    result = race(name, "usual", None, "ours", partial(kernel, *(arguments := make()), workers=1))
    half = sum(getattr(each, "nbytes", 0) for each in [result, *arguments]) // 2
    moving = best_time(partial(np.copyto, np.ones(half, np.uint8), np.ones(half, np.uint8)))
    limits = {"arithmetic": operations / operations_a_second(), "memory": moving}
    benchmark.extra_info.update(limit=max(limits.values()), bound=max(limits, key=limits.get))
    assert max(limits.values()) < benchmark.stats["min"]


TINY = inputs.image(125, 100)[:8, :8].copy()
SMALL_TREE = k.fit_tree(inputs.ring_vectors(100), 4)
OTHERS = {
    "A tiny input": {
        "`lbp`": lambda: partial(k.lbp, TINY),
        "`lbp_histograms`": lambda: partial(k.lbp_histograms, TINY),
        "`lbp_top`": lambda: partial(k.lbp_top, np.stack([TINY] * 3), interval=1),
        "`ring_samples`": lambda: partial(k.ring_samples, TINY),
        "`orientation_histograms`": lambda: partial(k.orientation_histograms, TINY),
        "`bif`, 1 x 4": lambda: partial(k.bif, TINY, 1, 4),
        "`tree_codes`": lambda: partial(k.tree_codes, inputs.ring_vectors(8), SMALL_TREE),
        "`tree_histograms`": lambda: partial(k.tree_histograms, TINY, SMALL_TREE, (1, 1)),
        "`triangle_areas`": lambda: partial(k.triangle_areas, *inputs.mesh(2, 8)),
        "`k_closest_fit`, 1 epoch": lambda: partial(
            k.k_closest_fit, inputs.gaze(4, 1), inputs.gaze(8, 2), epochs=1
        ),
        "`chain_marginals`": lambda: partial(
            k.chain_marginals, inputs.noise(8, 4), inputs.noise(4, 4)
        ),
        "`smooth_4253h_twice`": lambda: partial(k.smooth_4253h_twice, inputs.noise(8)),
    },
    "A face, other settings": {
        "`lbp`, uint16": lambda: partial(k.lbp, FACE.astype(np.uint16)),
        "`lbp`, float64": lambda: partial(k.lbp, FACE / 255),
        "`lbp`, P=24 R=3, uniform": lambda: partial(k.lbp, FACE, 24, 3, "uniform"),
        "`ring_samples`, float64": lambda: partial(k.ring_samples, FACE / 255),
        "`ring_samples`, radii 1.5 and 3": lambda: partial(k.ring_samples, FACE, (1.5, 3)),
        "`orientation_histograms`, 18 bins, block 11": lambda: partial(
            k.orientation_histograms, FACE, 1.5, 11, 18
        ),
        "`tree_histograms`, 16 codes": lambda: partial(
            k.tree_histograms, FACE, inputs.tree(16), workers=1
        ),
        "`tree_histograms`, 2,048 codes": lambda: partial(
            k.tree_histograms, FACE, inputs.tree(2048), workers=1
        ),
        "`tree_histograms`, a tree a cell": lambda: partial(
            k.tree_histograms,
            FACE,
            k.fit_tree(inputs.ring_vectors(70_000).reshape(7, 5, -1, 25)),
            workers=1,
        ),
        "`bif`, 4 x 6": lambda: partial(k.bif, FACE, 4, 6, workers=1),
    },
    "4K, 2160 x 3840": {
        f"`{kernel.__name__}`": lambda kernel=kernel, more=more: partial(
            kernel, inputs.image(2160, 3840), *more(), workers=1
        )
        for kernel, more in [
            *(
                (each, tuple)
                for each in (
                    k.lbp,
                    k.lbp_histograms,
                    k.ring_samples,
                    k.orientation_histograms,
                    k.bif,
                )
            ),
            (k.tree_histograms, lambda: [inputs.tree(256)]),
        ]
    },
}


@pytest.mark.parametrize(
    ("group", "name"), [(group, name) for group in OTHERS for name in OTHERS[group]]
)
def test_other_inputs(race, group, name):
    assert np.isfinite(race(group, name, None, "ours", OTHERS[group][name]())[0]).all()


@pytest.mark.parametrize(
    "module", ["sys", "numpy", "faceage_core.kernels", "skimage.feature.texture"]
)
def test_import(race, module):
    call = partial(run, sys.executable, "-P", "-c", f"import {module}; print('done')")
    assert race("Starting Python to import", f"`{module}`", None, "ours", call) == "done\n"
