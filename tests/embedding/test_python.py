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
    transitions = np.ones((2, 2))
    with pytest.raises(ValueError, match="share memory"):
        kernels.chain_marginals(np.ones((2, 2)), transitions, out=transitions)


def test_a_plan_checks_what_the_call_would(portrait):
    with pytest.raises(ValueError, match="radius"):
        kernels.plan(kernels.lbp, portrait, radius=-1)
    with pytest.raises(ValueError, match="must be one of"):
        kernels.plan(kernels.fit_tree, portrait)


def test_a_plan_knows_the_shape_of_any_result(case):
    assert case.plan.out_shape_for(case.reshaped.shape) == case.expected(case.reshaped).shape


TREE = kernels.fit_tree(np.eye(25), 2)
POINTS = np.arange(20.0).reshape(10, 2)


@pytest.mark.parametrize(
    ("kernel", "example", "settings", "shape"),
    [
        (kernels.lbp, (9, 9), (), (1, 9, 9)),
        (kernels.lbp, (9, 9), (), (-1, 9)),
        (kernels.lbp, (2, 9, 9), (), (9, 9, 3)),  # colour
        (kernels.local_binary_pattern, (2, 9, 9), (8, 1), (9, 9, 3)),
        (kernels.bif, (2, 9, 9), (1, 1), (9, 9, 3)),
        (kernels.ring_samples, (2, 9, 9), (), (9, 9, 3)),
        (kernels.lbp_histograms, (9, 9), (), (6, 9)),
        (kernels.tree_histograms, (9, 9), (TREE,), (9, 4)),
        (kernels.lbp_top, (9, 9, 9), (), (6, 9, 9)),
        (kernels.vlbp, (9, 9, 9), ((1, 1),), (9, 2, 9)),
        (kernels.tree_codes, (3, 25), (TREE,), (3, 24)),
        (kernels.tree_weights, (3, 25), (TREE,), (3, 26)),
        (kernels.triangle_areas, (3, 3), ([[0, 1, 2]],), (2, 3)),
        (kernels.triangle_areas, (3, 3), ([[0, 1, 2]],), (3, 2)),
        (kernels.chain_marginals, (3, 2), (np.eye(2),), (3, 3)),
        (kernels.chain_marginals, (3, 2), (np.eye(2), [0, 0]), (4, 2)),
        (kernels.k_closest_fit, (3, 2), (POINTS,), (0, 2)),
        (kernels.k_closest_fit, (3, 2), (POINTS,), (3, 3)),
        (kernels.mixture_fit, (2, 3, 2), ([POINTS, POINTS],), (3, 3, 2)),
    ],
)
def test_a_plan_refuses_the_shapes_that_the_call_would(kernel, example, settings, shape):
    plan = kernels.plan(kernel, np.ones(example), *settings)
    with pytest.raises(ValueError, match="the plan takes"):
        plan.out_shape_for(shape)


def test_a_plan_for_a_list_of_sets_keeps_their_sizes():
    plan = kernels.plan(kernels.k_closest_fit, [POINTS[:3], POINTS[:4]], POINTS)
    assert plan.out_shape_for((7, 2)) == (2, 5)
    with pytest.raises(ValueError, match="the plan takes"):
        plan.out_shape_for((6, 2))
