import numpy as np
import pytest
from numpy.testing import assert_array_equal

from faceage_core import kernels

numba = pytest.importorskip("numba", reason="needs the numba extra")


def test_a_jitted_function_gets_pythons_result(case):
    plan, source, expected = case
    kernel = plan.jit()
    assert_array_equal(numba.njit(lambda values: kernel(values))(source), expected)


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
        ((signal[1:],), "plan takes"),
        ((signal[None],), "plan takes"),
        ((signal.astype(int),), "plan takes"),
        ((signal + np.nan,), "NaN"),
        ((signal, signal), "out must"),
        ((signal, np.zeros(18)[::2]), "out must"),
    ]:
        with pytest.raises(ValueError, match=cause):
            smooth(*arguments)
