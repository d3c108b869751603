from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from faceage_core import kernels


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


@pytest.mark.parametrize("seed", range(5))
def test_of_choices_that_tie_the_first_in_the_table_wins(seed):
    table = np.random.default_rng(seed).random((4, 3, 40)) > 0.95
    table[0, 0] = False
    found = kernels.joint_inference(np.zeros((1, 40)), np.zeros((1, 3)), np.zeros((1, 1, 4)), table)
    first = np.unravel_index(table.argmax(), table.shape)
    assert (found.states[0, 0], found.labels[0], found.ages[0]) == first


def test_shapes_that_disagree_are_refused():
    with pytest.raises(ValueError, match="shapes must be"):
        kernels.joint_inference(
            np.ones((2, 5)), np.ones((2, 2)), np.ones((2, 4, 3)), np.ones((80, 2, 5))
        )


def test_the_dual_reaches_the_optimum_of_a_general_solver():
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

    def dual_from(states):
        return kernels.JointDual(
            points,
            ages=ages,
            labels=labels,
            states=states,
            age_losses=age_losses,
            label_losses=label_losses,
            basis=basis,
            n_states=2,
            C=0.5,
        )

    def solve(dual, epochs):
        dual.improve([rng.permutation(6) for _ in range(epochs)])
        return dual.weights()

    found = solve(dual_from(truths), 3000)
    assert found.ages.ravel() == pytest.approx(optimum[:8], abs=0.01)
    assert found.states.ravel() == pytest.approx(optimum[16:24], abs=0.01)

    # Moving the truths and solving again must give what starting there gives.
    dual = dual_from(truths[::-1])
    solve(dual, 50)
    dual.move_truths(truths)
    assert solve(dual, 3000).table == pytest.approx(found.table, abs=0.01)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"ages": [0, 2]}, "index 2 in ages"),
        ({"states": [0]}, r"states must have shape \(2,\)"),
        ({"basis": np.eye(3)}, "must be"),
        ({"label_losses": np.full((2, 1), np.nan)}, "NaN"),
        ({"order": [2]}, "index 2 in order"),
    ],
)
def test_the_dual_refuses_what_would_reach_past_its_arrays(wrong, cause):
    given = {
        "features": np.ones((2, 1, 1)),
        "ages": [0, 1],
        "labels": [0, 0],
        "states": [0, 0],
        "age_losses": 1 - np.eye(2),
        "label_losses": np.zeros((2, 1)),
        "basis": np.eye(2),
        "n_states": 1,
        "order": [0],
    } | wrong
    order = given.pop("order")
    with pytest.raises(ValueError, match=cause):
        kernels.JointDual(**given).improve(order)
