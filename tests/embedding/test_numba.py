import numpy as np
import pytest
from numpy.testing import assert_array_equal

from faceage_core import kernels

numba = pytest.importorskip("numba", reason="needs the numba extra")


def test_a_jitted_function_gets_pythons_result(case):
    kernel = case.plan.jit()
    caller = numba.njit(lambda values: kernel(values))
    for source in (case.source, case.reshaped):
        assert_array_equal(caller(source), case.expected(source), strict=True)


def test_one_plan_labels_images_of_every_size(portrait):
    lbp = kernels.plan(kernels.lbp, portrait[:8, :8]).jit()
    for height, width in [(0, 5), (1, 1), (125, 100), (3, 70)]:
        image = portrait[:height, :width].copy()
        assert_array_equal(lbp(image), kernels.lbp(image), strict=True)


def test_a_result_may_have_no_axes():
    tree = kernels.fit_tree(np.arange(8).reshape(8, 1), 4)
    assert kernels.plan(kernels.tree_codes, [0.0], tree).jit()(np.array([9], np.float32)) == 3


def test_a_parallel_loop_fills_its_own_array_from_strided_input(portrait):
    lbp = kernels.plan(kernels.lbp, portrait[:25, ::2]).jit()

    @numba.njit(parallel=True)
    def strips(image):
        out = np.empty((5, 25, 50), np.uint8)
        for strip in numba.prange(5):
            lbp(image[25 * strip : 25 * strip + 25, ::2], out[strip])
        return out

    assert_array_equal(strips(portrait), kernels.lbp(portrait[:, ::2].reshape(5, 25, 50)))


def test_what_does_not_suit_the_plan_is_refused():
    signal = np.zeros(9)
    smooth = kernels.plan(kernels.smooth_4253h_twice, signal).jit()
    for arguments, cause in [
        ((signal[None],), "plan takes"),
        ((signal.astype(int),), "plan takes"),
        ((signal + np.nan,), "NaN"),
        ((signal, np.zeros(8)), "out must"),
        ((signal, signal), "out must"),
        ((signal, np.zeros(18)[::2]), "out must"),
    ]:
        with pytest.raises(ValueError, match=cause):
            smooth(*arguments)


def test_an_image_too_small_for_the_grid_is_refused():
    count = kernels.plan(kernels.lbp_histograms, np.zeros((9, 9)), grid=(3, 3)).jit()
    with pytest.raises(ValueError, match="suits its settings"):
        count(np.zeros((2, 9)))
