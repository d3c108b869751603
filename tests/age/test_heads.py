import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor

from faceage_core.age import AgeForest, CombinationLayer
from faceage_core.features.piecewise import THESIS_THRESHOLDS, decode_ages, encode_ages

THRESHOLDS = np.array(THESIS_THRESHOLDS)


@pytest.fixture(scope="module")
def noisy_codes():
    rng = np.random.default_rng(0)
    ages = rng.uniform(4, 80, 400)
    return np.hstack([encode_ages(rng.normal(ages, 8), THRESHOLDS) for _ in range(6)]), ages


def test_the_piecewise_code_interpolates_between_two_thresholds():
    assert encode_ages([13.5], THRESHOLDS).tolist() == [[0, 0.75, 0.25] + [0] * 8]
    ages = np.linspace(0, 90, 200)
    codes = encode_ages(ages, THRESHOLDS)
    assert_allclose(codes @ THRESHOLDS, ages.clip(3.5, 83.5), atol=1e-4)
    assert_allclose(decode_ages(codes, THRESHOLDS), ages.clip(3.5, 83.5), atol=1e-3)


@pytest.mark.parametrize("head", [CombinationLayer, AgeForest])
def test_a_head_is_better_than_one_region(noisy_codes, head):
    X, ages = noisy_codes
    assert (
        abs(head(random_state=0).fit(X[:300], ages[:300]).predict(X[300:]) - ages[300:]).mean() < 4
    )


def test_the_forests_arrays_give_the_median_of_scikit_learns_trees(noisy_codes):
    X, ages = noisy_codes
    forest = RandomForestRegressor(9, min_samples_leaf=5, max_features="sqrt", random_state=0)
    expected = np.median([tree.predict(X) for tree in forest.fit(X, ages)], axis=0)
    assert_allclose(AgeForest(9, random_state=0).fit(X, ages).predict(X), expected)
