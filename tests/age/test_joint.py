from itertools import product

import numpy as np
import pytest

from faceage_core.age import JointRegressor


@pytest.fixture(scope="module")
def planted():
    """A smile adds wrinkles to one kind of face and smooths the other, which no sum can undo."""
    rng = np.random.default_rng(0)
    ages, smiles, kinds = rng.integers(20, 60, 900), *rng.choice([-1, 1], (2, 900))
    quarters = rng.normal(0, 0.15, (900, 4, 2))
    quarters[:, 0, 0] += (ages + 10 * smiles * kinds) / 10
    quarters[:, 1, 0] += 2 * kinds
    quarters[:, 2, 0] += 2 * smiles
    return quarters.reshape(900, 8), ages, np.where(smiles > 0, "smile", "neutral")


def test_hidden_states_find_a_planted_interaction(planted):
    (X, ages, labels), errors = planted, {}
    for mode in ("joint", "independent", "pairs"):
        model = JointRegressor(mode=mode, n_states=2, random_state=0).fit(
            X[:600], ages[:600], labels[:600]
        )
        estimates, guesses = model.predict_both(X[600:])
        errors[mode] = abs(estimates - ages[600:]).mean()
        assert np.mean(guesses == labels[600:]) > 0.9
    assert errors["joint"] < 0.6 * errors["independent"]


def test_the_objective_never_rises_and_is_equation_3_9(planted):
    X, ages, labels = (each[:40] for each in planted)
    ages = ages // 10
    model = JointRegressor(n_states=2, C=1, smoothness=0, random_state=0).fit(X, ages, labels)
    assert len(model.objective_) > 2
    assert (np.diff(model.objective_) < 0).all()

    w = model.potentials_
    total = sum(np.square(each).sum() for each in (w.ages, w.labels, w.states, w.table)) / 2
    for x, age, label in zip(model._points(X), ages, labels, strict=True):
        rivals, truths = [], []
        for (joint, h), e, a in product(enumerate(product((0, 1), repeat=4)), (0, 1), range(4)):
            score = (w.ages[a] + w.labels[e]) @ x.ravel() + np.vdot(w.states[range(4), h], x)
            score += w.table[joint, e, a]
            loss = abs(model.ages_[a] - age) + (model.classes_[e] != label)
            rivals.append(score + loss)
            truths += [score] * int(loss == 0)
        total += max(rivals) - max(truths)
    assert model.objective_[-1] == pytest.approx(total, rel=1e-4)


def test_quarters_gather_the_cells_of_a_grid():
    cells = np.arange(16).reshape(1, 16)
    assert JointRegressor((4, 4))._quarters(cells)[:, 0].tolist() == [
        [0, 1, 4, 5],
        [2, 3, 6, 7],
        [8, 9, 12, 13],
        [10, 11, 14, 15],
    ]


@pytest.mark.parametrize(
    ("settings", "labels", "cause"),
    [
        ({}, None, "needs labels="),
        ({}, ["smile"] * 8, "one class only, smile"),
        ({}, ["a", "b", None, "a"] * 2, "missing"),
        ({}, ["a", "b"], "8 samples"),
        ({"grid": (7, 5)}, ["a", "b"] * 4, "grid must be even"),
        ({"mode": "both"}, ["a", "b"] * 4, "mode must be"),
    ],
)
def test_mistakes_are_named(planted, settings, labels, cause):
    with pytest.raises(ValueError, match=cause):
        JointRegressor(**settings).fit(planted[0][:8], planted[1][:8], labels)
