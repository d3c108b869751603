import numpy as np
import pytest
from numpy.testing import assert_array_equal

from faceage_core import kernels


@pytest.mark.parametrize("workers", [1, 3])
def test_out_is_filled_and_returned(call, workers):
    out = np.full_like(expected := call(), 77)
    assert call(out=out, workers=workers) is out
    assert_array_equal(out, expected)


def test_an_out_that_does_not_fit_is_refused(call):
    fitting = call()
    frozen = np.frombuffer(fitting.tobytes(), fitting.dtype).reshape(fitting.shape)
    for out in (fitting[1:], fitting.astype(complex), fitting[::-1], frozen, fitting.tolist()):
        with pytest.raises(ValueError, match="out must"):
            call(out=out)


def test_out_cannot_be_the_input(portrait):
    image = portrait.copy()
    with pytest.raises(ValueError, match="share memory"):
        kernels.lbp(image, out=image)


def test_a_plan_checks_what_the_call_would(portrait):
    with pytest.raises(ValueError, match="radius"):
        kernels.plan(kernels.lbp, portrait, radius=-1)
    with pytest.raises(ValueError, match="must be one of"):
        kernels.plan(kernels.fit_tree, portrait)
