"""scikit-learn's contract, which `check_estimator` skips for input that is not 2-D."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from faceage_core import kernels
from faceage_core.age import AgeRegressor
from faceage_core.features import BIFFeatures, EncodedFeatures, LBPFeatures

TRANSFORMERS = [
    BIFFeatures(2, 4, 24),
    LBPFeatures(),
    LBPFeatures(12, 1.5, "uniform", cell_components=6),
    EncodedFeatures(n_codes=16),
    EncodedFeatures(n_codes=16, soft=False, per_patch=True, cell_components=8),
    EncodedFeatures(n_codes=16, dog=(0.5, 3), cell_components=8),
    EncodedFeatures("gradient", 16, block=3, gradient="prewitt"),
]


@pytest.fixture(params=TRANSFORMERS, ids=lambda transformer: " ".join(repr(transformer).split()))
def transformer(request):
    small = {"grid": (2, 2), "random_state": 0} if hasattr(request.param, "grid") else {}
    return clone(request.param).set_params(**small)


def test_fits_repeat_and_change_neither_settings_nor_input(transformer, wrinkled):
    faces, settings = wrinkled[0].astype(np.float32), transformer.get_params()
    features = transformer.fit_transform(faces)
    assert features.dtype == np.float32
    assert transformer.get_params() == settings
    assert_array_equal(faces, wrinkled[0])
    assert_array_equal(clone(transformer).set_params(n_jobs=3).fit_transform(faces), features)
    assert_array_equal(pickle.loads(pickle.dumps(transformer)).transform(list(faces)), features)


def test_a_face_is_described_alike_alone_and_in_any_batch(transformer, wrinkled):
    features = transformer.fit_transform(wrinkled[0])
    assert_array_equal(transformer.transform(wrinkled[0][5:6]), features[5:6])
    assert transformer.transform(wrinkled[0][:0]).shape == (0, features.shape[1])


def test_the_scale_of_the_pixels_does_not_matter(transformer, wrinkled):
    features = transformer.fit_transform(wrinkled[0])
    assert_allclose(transformer.transform(wrinkled[0] / np.float32(256)), features, atol=1e-3)


def test_flat_faces_give_finite_features(transformer):
    assert np.isfinite(transformer.fit_transform(np.zeros((3, 16, 16), np.uint8))).all()


def test_age_is_learned_in_a_grid_search(transformer, wrinkled):
    model = make_pipeline(transformer, AgeRegressor(random_state=0))
    search = GridSearchCV(model, {"ageregressor__alpha": [0.1, 1e4]}, cv=2).fit(*wrinkled)
    assert search.best_params_ == {"ageregressor__alpha": 0.1}
    assert search.best_score_ > 0.8


def test_bad_input_names_its_cause(transformer, wrinkled):
    faces = wrinkled[0]
    with pytest.raises(NotFittedError):
        transformer.transform(faces)
    for bad, cause in [
        (faces[:0], "no images"),
        (faces[0], r"\(N, H, W\)"),
        (np.zeros((20, 20, 3)), "grey"),
        ([faces[0], faces[1, 1:]], "one shape"),
        (faces * np.nan, "NaN"),
    ]:
        with pytest.raises(ValueError, match=cause):
            transformer.fit(bad)
    with pytest.raises(ValueError, match=r"fit was on \(32, 28\)"):
        transformer.fit(faces).transform(faces[:, 1:])


def test_features_are_root_frequencies_cell_after_cell(wrinkled):
    counts = kernels.lbp_histograms(wrinkled[0], (2, 2)).reshape(160, -1)
    features = LBPFeatures(grid=(2, 2)).fit_transform(wrinkled[0])
    assert_allclose(features**2, counts / (16 * 14), atol=1e-6)


def test_codes_for_each_patch_are_used_evenly(wrinkled):
    faces = wrinkled[0].copy()
    faces[:, :16] = 120 + faces[:, :16] // 4

    def unevenness(per_patch):
        encoder = EncodedFeatures("ring", 8, False, per_patch, (2, 1), random_state=0)
        return np.ptp((encoder.fit_transform(faces) ** 2).mean(axis=0))

    assert unevenness(True) < 0.03 < 0.1 < unevenness(False)


def test_dog_equals_filtering_first(wrinkled):
    faces = wrinkled[0].astype(float)
    encoder = EncodedFeatures(n_codes=8, dog=(1, 2), random_state=0)
    features = encoder.fit_transform(faces)
    narrow, wide = (gaussian_filter(faces, (0, sigma, sigma), mode="mirror") for sigma in (1, 2))
    assert_allclose(encoder.set_params(dog=None).transform(narrow - wide), features, atol=1e-3)


@pytest.mark.parametrize(
    "setting",
    [
        {"local": "x"},
        {"n_codes": 100},
        {"grid": (99, 1)},
        {"dog": (2, 1)},
        {"cell_components": 257},
    ],
)
def test_bad_settings_are_named(setting, wrinkled):
    with pytest.raises(ValueError, match=next(iter(setting))):
        EncodedFeatures(**setting).fit(wrinkled[0][:9])
