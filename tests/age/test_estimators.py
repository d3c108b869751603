import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

from faceage_core.age import (
    AgeForest,
    AgeGroupClassifier,
    AgeRegressor,
    CombinationLayer,
    TwoLevelRegressor,
    age_groups,
)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        AgeRegressor(),
        AgeGroupClassifier(),
        AgeForest(10),
        CombinationLayer(),
        TwoLevelRegressor(kernel="rbf", q=2, C=1),
    ]
)
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_centres", [40, 8000])
def test_the_estimate_is_the_median_and_not_the_mean(n_centres):
    rng = np.random.default_rng(0)
    signal = rng.uniform(10, 40, 1500)
    ages = np.where(rng.random(1500) < 0.2, 90, signal)
    model = AgeRegressor(n_centres=n_centres, gamma=10, random_state=0).fit(signal[:, None], ages)
    assert_allclose(model.predict([[15], [25], [35]]), [15, 25, 35], atol=2)


def test_the_units_of_the_features_do_not_matter():
    features = np.random.default_rng(0).normal(size=(200, 5))
    ages = 40 + 10 * features[:, 0].clip(-3, 3)
    first, second = (
        AgeRegressor(random_state=0).fit(own, ages).predict(own)
        for own in (features, features * 1024 + 5000)
    )
    assert_allclose(first, second, atol=0.1)


def test_degenerate_training_sets_give_the_obvious_answer():
    assert AgeRegressor().fit(np.eye(4), [30] * 4).predict([[9, 9, 9, 9]]) == 30
    assert_allclose(AgeRegressor().fit(np.ones((3, 2)), [10, 20, 90]).predict([[1, 1]]), 20)


def test_ages_fall_into_the_thesis_groups():
    assert_array_equal(
        age_groups([0, 2.9, 3, 19, 20, 65, 66, 101]),
        ["0-2", "0-2", "3-7", "13-19", "20-36", "37-65", "66+", "66+"],
    )
    for ages, starts in [([-1], (0, 18)), ([np.nan], (0, 18)), ([5], (18, 0))]:
        with pytest.raises(ValueError, match="must"):
            age_groups(ages, starts)
