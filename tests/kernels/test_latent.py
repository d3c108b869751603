from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from faceage_core import kernels
from faceage_core._base.progress import no_progress
from faceage_core.age import latent_svm


@given(
    st.integers(1, 40), st.integers(1, 3), st.integers(1, 4), st.integers(1, 3), st.integers(0, 99)
)
def test_inference_equals_brute_force(ages, labels, regions, states, seed):
    rng = np.random.default_rng(seed)
    shapes = [(3, ages), (3, labels), (3, regions, states), (states**regions, labels, ages)]
    *unary, table = (rng.integers(-999, 999, shape) for shape in shapes)
    found = kernels.joint_inference(*unary, table, workers=2)
    for row, (age, label, state) in enumerate(zip(*unary, strict=True)):
        scores = {
            (a, e, *h): age[a] + label[e] + state[range(regions), h].sum() + table[joint, e, a]
            for joint, h in enumerate(product(range(states), repeat=regions))
            for e, a in product(range(labels), range(ages))
        }
        choice = found.ages[row], found.labels[row], *found.states[row]
        assert found.scores[row] == scores[choice] == max(scores.values())


def test_shapes_that_disagree_are_refused():
    with pytest.raises(ValueError, match="shapes must be"):
        kernels.joint_inference(
            np.ones((2, 5)), np.ones((2, 2)), np.ones((2, 4, 3)), np.ones((80, 2, 5))
        )


def test_a_round_reaches_the_optimum_of_a_general_solver():
    rng = np.random.default_rng(0)
    points, ages, labels = rng.normal(size=(6, 2, 2)), np.arange(6) % 3, np.arange(6) % 2
    basis, truths = np.array([[1, 1, 0.5], [-1, 0, 1]], np.float32), np.array([0, 1, 2, 3, 0, 1])
    age_losses = abs(ages[:, None] - np.arange(3)).astype(np.float32)
    label_losses = (labels[:, None] != np.arange(2)).astype(np.float32)

    def feature(i, state, label, age):
        one = np.eye(4)
        by_state = [
            np.outer(one[digit, :2], points[i, at]) for at, digit in enumerate(divmod(state, 2))
        ]
        table = np.outer(np.outer(one[state], one[label, :2]), basis[:, age])
        parts = (
            np.outer(basis[:, age], points[i]),
            np.outer(one[label, :2], points[i]),
            by_state,
            table,
        )
        return np.concatenate(parts, axis=None)

    rows = list(product(range(6), range(4), range(2), range(3)))
    margins = np.array(
        [feature(i, truths[i], labels[i], ages[i]) - feature(i, *y) for i, *y in rows]
    )
    losses = np.array([age_losses[i, a] + label_losses[i, e] for i, _, e, a in rows])
    matrix = np.hstack([margins, np.eye(6)[[row[0] for row in rows]]])
    optimum = minimize(
        lambda z: z[:-6] @ z[:-6] / 2 + 0.5 * z[-6:].sum(),
        np.zeros(matrix.shape[1]),
        constraints={"type": "ineq", "fun": lambda z: matrix @ z - losses, "jac": lambda _: matrix},
        options={"ftol": 1e-9, "maxiter": 500},
    ).x

    problem = latent_svm.Problem(points, ages, labels, age_losses, label_losses, basis, 2, 1, 0.5)
    found, _ = latent_svm.learn(problem, truths, 1, 1500, np.random.RandomState(0), no_progress)
    assert found.ages.reshape(2, 2, -1)[..., :2].ravel() == pytest.approx(optimum[:8], abs=0.01)
    assert found.states[..., :2].ravel() == pytest.approx(optimum[16:24], abs=0.01)

    # Moving the truths and solving again must give what starting there gives.
    dual = latent_svm._dual(problem, truths[::-1])
    latent_svm._solve(problem, dual, 50, np.random.RandomState(0))
    dual.move_truths(truths)
    moved = latent_svm._solve(problem, dual, 1500, np.random.RandomState(0))
    assert moved.table == pytest.approx(found.table, abs=0.01)
