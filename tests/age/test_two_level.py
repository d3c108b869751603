import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC, SVR

from faceage_core.age import (
    AgeRegressor,
    SeparateModels,
    TwoLevelRegressor,
    adaptive_starts,
    mrmr,
)
from faceage_core.age.folds import subject_folds
from faceage_core.learners import grouped_svm


@pytest.fixture(scope="module")
def stages():
    """Faces change in kind at 20 and at 45, and a little with each year."""
    rng = np.random.default_rng(0)
    ages = rng.permutation(np.repeat(np.arange(5, 70), 6))
    features = np.eye(4)[np.digitize(ages, [20, 45])] + np.outer(ages / 70, [0, 0, 0, 1])
    return features + rng.normal(0, 0.02, features.shape), ages


def test_adaptive_groups_end_where_faces_change(stages):
    starts = adaptive_starts(*stages, q=4).tolist()
    assert {5, 20, 45} <= set(starts)
    assert len(starts) < 8


@pytest.mark.parametrize("groups", ["adaptive", "none", 10, (0, 20, 45, 90)])
def test_every_grouping_learns_and_keeps_within_its_groups(stages, groups):
    X, ages = stages
    model = TwoLevelRegressor(groups, ("linear", "rbf"), C=4, random_state=0).fit(
        X[:300], ages[:300]
    )
    assert abs(model.predict(X[300:]) - ages[300:]).mean() < 4
    wild = model.predict(np.random.default_rng(0).normal(0, 3, (50, 4)))[:, None]
    assert ((wild >= model.svm_.ranges[:, 0]) & (wild <= model.svm_.ranges[:, 1])).any(axis=1).all()


@pytest.mark.parametrize("largest_table", [0, 1000])
@pytest.mark.parametrize("kernel", grouped_svm.KERNELS)
def test_the_arrays_predict_what_scikit_learns_machines_do(
    stages, kernel, largest_table, monkeypatch
):
    monkeypatch.setattr(grouped_svm, "_LARGEST_TABLE", largest_table)
    X, ages = stages[0].astype(np.float32), stages[1].astype(float)
    name, settings = grouped_svm.KERNELS[kernel]
    young, spread = SVC(kernel=name, **settings).fit(X, ages < 20).predict(X), ages.std()
    regressor = SVR(kernel=name, C=spread, epsilon=0.05 * spread, **settings)
    expected = np.where(
        young,
        regressor.fit(X[ages <= 29], ages[ages <= 29]).predict(X).clip(5, 19),
        regressor.fit(X[ages >= 10], ages[ages >= 10]).predict(X).clip(20, 69),
    )
    found = grouped_svm.fit_grouped_svm(X, ages, np.array([0, 20]), kernel, 1, 10, 2).predict(X)
    assert_allclose(found, expected, atol=0.05)


def test_validation_picks_the_kernel_that_fits():
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = TwoLevelRegressor("none", ("linear", "poly2"), random_state=0).fit(X, 9 * X[:, 0] ** 2)
    assert model.chosen_.kernel == "poly2"


def test_mrmr_passes_over_copies_noise_and_even_columns():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 2000))
    X = np.column_stack([0 * noise, noise, first, first + 0.01 * noise, second])
    chosen = mrmr(X, first + 0.7 * second, 9).tolist()
    assert (chosen[0] in (2, 3), chosen[1], chosen[-1], len(chosen)) == (True, 4, 0, 5)


def test_dynamic_columns_are_selected_whatever_their_units(stages):
    X, ages = stages
    dynamic = np.random.default_rng(0).normal(0, 1000, (len(X), 30))
    dynamic[:, 7] = 1e-4 * ages
    model = TwoLevelRegressor("none", "rbf", C=1, n_dynamic=30, n_selected=(1, 20), random_state=0)
    assert model.fit(np.hstack([dynamic, X]), ages).columns_.tolist() == [7, 30, 31, 32, 33]


def test_separate_models_use_the_given_label_or_guess_it():
    rng = np.random.default_rng(0)
    wear, is_male = rng.uniform(-1, 1, 300), rng.random(300) < 0.5
    X, ages = np.column_stack([wear, is_male]), 40 + 30 * np.where(is_male, wear, -wear)
    genders = np.where(is_male, "male", "female")
    model = SeparateModels(AgeRegressor()).fit(X, ages, genders)
    estimates, guesses = model.predict_both(X)
    assert (guesses == genders).all()
    assert (
        abs(estimates - ages).mean() < 2 < 10 < abs(model.predict(X, genders[::-1]) - ages).mean()
    )
    with pytest.raises(ValueError, match="where gender is male: 3 folds need"):
        SeparateModels(TwoLevelRegressor()).fit(X[:12], ages[:12], ["male"] * 3 + ["female"] * 9)


def test_folds_keep_people_apart_and_ages_alike():
    random = np.random.RandomState(0)
    people = random.randint(60, size=500)
    ages = people + random.rand(500)
    folds = subject_folds(ages, people.astype(str), 4, random)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(500))
    for train, test in folds:
        assert not set(people[train]) & set(people[test])
        assert ages[test].mean() == pytest.approx(ages.mean(), abs=5)
    with pytest.raises(ValueError, match="there are 2 people"):
        subject_folds(ages, people % 2, 3, random)
