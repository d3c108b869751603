"""scikit-learn's rules, for the estimators whose input or labels its own checks cannot make up."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks

from faceage_core import load_model, save_model
from faceage_core.age import AgeRegressor, JointRegressor, QualityRouter, SeparateModels
from faceage_core.features import LBPFeatures
from faceage_core.pose import PixelVote, PoseCodebook, PoseTraits

ESTIMATORS = {
    "joint": (JointRegressor(rounds=2, epochs=5, random_state=0), "vectors", "C"),
    "separate": (
        SeparateModels(AgeRegressor(random_state=0), random_state=0),
        "vectors",
        "estimator__alpha",
    ),
    "quality": (
        QualityRouter([LBPFeatures(grid=(1, 1))], levels=(100, 20), folds=2, random_state=0),
        "faces",
        "degradation",
    ),
    "pose": (PoseCodebook(20, poses=(-45, 45), random_state=0), "yaws", "n_words"),
    "traits": (PoseTraits(20, poses=(0,), random_state=0), "classes", "n_words"),
    "pixels": (PixelVote(), "classes", "C"),
}


@pytest.fixture(params=ESTIMATORS)
def case(request, wrinkled, photo):
    """An estimator, the name of a setting to search, X, y, and further arguments of `fit`."""
    estimator, kind, setting = ESTIMATORS[request.param]
    faces, ages, sides = wrinkled[0][:24], wrinkled[1][:24], np.arange(24) % 2
    if kind == "vectors":
        vectors = np.random.default_rng(0).normal(ages[:, None], 5, (24, 8))
        return clone(estimator), setting, vectors, ages, {"labels": sides}
    if kind == "faces":
        return clone(estimator), setting, faces, ages, {}
    views = [
        np.asarray(photo.resize((112, 112), box=(110 + at, 70, 410 + at, 370))) for at in range(24)
    ]
    views = np.array(
        [view[:, ::-1] if side else view for view, side in zip(views, sides, strict=True)]
    )
    return clone(estimator), setting, views, 90 * sides - 45 if kind == "yaws" else sides, {}


def test_settings_are_plain_and_predicting_needs_a_fit(case):
    estimator, _, X, _, _ = case
    name = type(estimator).__name__
    estimator_checks.check_no_attributes_set_in_init(name, estimator)
    estimator_checks.check_get_params_invariance(name, estimator)
    estimator_checks.check_set_params(name, estimator)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_a_fit_changes_no_setting_or_input_and_is_repeatable(case, tmp_path):
    estimator, _, X, y, more = case
    X.flags.writeable = False
    settings, before = pickle.dumps(estimator.get_params()), set(vars(estimator))
    assert estimator.fit(X, y, **more) is estimator
    assert pickle.dumps(estimator.get_params()) == settings
    assert all(name.endswith("_") for name in vars(estimator).keys() - before)
    answers = estimator.predict(X)
    save_model(Pipeline([("only", estimator)]), tmp_path / "m")
    for twin in (
        pickle.loads(pickle.dumps(estimator)),
        load_model(tmp_path / "m"),
        clone(estimator).fit(X, y, **more),
    ):
        assert_array_equal(twin.predict(X), answers)
    assert estimator.predict(X[3:4]) == pytest.approx(answers[3:4], abs=1e-3)


def test_wrong_shapes_are_refused_and_a_search_works(case):
    estimator, setting, X, y, more = case
    with pytest.raises(ValueError, match=r"samples"):
        estimator.fit(X, y[:-1], **more)
    search = GridSearchCV(
        estimator, {setting: [estimator.get_params()[setting]]}, cv=2, error_score="raise"
    )
    assert search.fit(X, y, **more).predict(X).shape == y.shape
    with pytest.raises(ValueError, match=r"shape|features"):
        search.predict(X[:, :-1])
