import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from faceage_core.gaze import (
    ClosestCalibrator,
    LikelihoodCalibrator,
    MixtureCalibrator,
    Status,
    Trial,
)

ALL = pytest.mark.parametrize("kind", [LikelihoodCalibrator, ClosestCalibrator, MixtureCalibrator])


@pytest.fixture(scope="module")
def truth(looks):
    return np.array([looks(stimulus, 12, 0) for stimulus in range(10)])


@pytest.fixture(scope="module")
def templates(looks):
    return [looks(stimulus, 140, 1) for stimulus in range(10)]


def error(calibrator, signal, truth):
    return np.linalg.norm(calibrator.transform(np.vstack(signal)) - np.vstack(truth), axis=1).mean()


@pytest.mark.parametrize(
    ("kind", "most"), [(LikelihoodCalibrator, 6), (ClosestCalibrator, 20), (MixtureCalibrator, 30)]
)
@pytest.mark.parametrize(("scale", "shift"), [((1.4, 0.6), (90, -200)), ((1e-7, 3e5), (-5, 1e9))])
def test_any_units_come_back(truth, templates, kind, most, scale, shift):
    signal = truth * scale + shift
    assert error(clone(kind()).fit(signal, templates), signal, truth) < most


@pytest.mark.parametrize("signs", [(-1, 1), (1, -1), (-1, -1)])
def test_mirrored_axes_are_found_unless_ruled_out(truth, templates, signs):
    signal = truth * signs
    assert error(LikelihoodCalibrator().fit(signal, templates), signal, truth) < 6
    assert (
        np.diag(LikelihoodCalibrator(mirrored=False).fit(signal, templates).mapping_.matrix) > 0
    ).all()


@pytest.mark.parametrize(
    "matrix", [[[0.9, 0.3], [-0.35, 1.1]], [[0, 2], [1, 0]], [[-0.7, 0.7], [0.7, 0.7]]]
)
def test_an_affine_map_undoes_turns_and_swaps(truth, templates, matrix):
    signal = truth @ matrix + 50
    assert error(LikelihoodCalibrator(affine=True).fit(signal, templates), signal, truth) < 8


def test_good_data_is_left_exactly_as_it_is(truth, templates):
    for signal, others in (truth, templates), (truth[0], templates[0]):
        calibrator = LikelihoodCalibrator().fit(signal, others)
        assert calibrator.mapping_.status is Status.UNCHANGED
        assert_array_equal(calibrator.transform(truth[0]), truth[0])


def test_a_small_offset_is_still_corrected(truth, templates):
    assert error(LikelihoodCalibrator().fit(truth + 45, templates), truth + 45, truth) < 10


def test_the_uncertainty_follows_the_evidence(truth, templates):
    def fit(signal, others):
        mapping = LikelihoodCalibrator().fit(signal / 100, others).mapping_
        return mapping.status, mapping.uncertainty(truth[0] / 100).mean()

    blob = np.random.default_rng(0).normal(400, 150, (10, 140, 2))
    cases = (
        fit(truth, templates),
        fit(truth[0, :5], templates[0]),
        fit(truth, blob),
        fit(truth, templates[::-1]),
    )
    statuses, doubts = zip(*cases, strict=True)
    assert statuses == (Status.OK, Status.FEW_POINTS, Status.UNCONSTRAINED, Status.UNCONSTRAINED)
    assert 2 < doubts[0] < 15 < min(doubts[1:])


@ALL
def test_missing_and_wild_samples_change_nothing(truth, templates, kind):
    dirty = [np.vstack([own / 9, (np.nan, 3), (-32768, -32768)]) for own in truth]
    others = [np.vstack([own, (np.nan, np.nan), (1e8, 1e8)]) for own in templates]
    calibrator = kind().fit(dirty, others)
    assert_allclose(
        calibrator.transform(truth[0] / 9), kind().fit(truth / 9, templates).transform(truth[0] / 9)
    )
    assert np.isnan(calibrator.transform(dirty[0])[-2:]).all()


def test_dense_samples_are_worth_what_their_fixations_are(truth, templates):
    rng = np.random.default_rng(0)
    dense = [own.repeat(250, axis=0) + rng.normal(0, 2, (3000, 2)) for own in truth]
    others = [own.repeat(100, axis=0) + rng.normal(0, 2, (14_000, 2)) for own in templates]
    sparse = LikelihoodCalibrator().fit(truth / 9, templates)
    calibrator = LikelihoodCalibrator().fit([own / 9 for own in dense], others)
    assert error(calibrator, truth / 9, truth) < 6
    assert_allclose(
        calibrator.mapping_.uncertainty(truth[0] / 9),
        sparse.mapping_.uncertainty(truth[0] / 9),
        rtol=0.25,
    )


@ALL
def test_each_viewer_gets_a_mapping_or_a_reason(truth, templates, kind):
    good = [Trial(truth[0] / 9, templates[0])]
    viewers = [
        good,
        [Trial(truth[0], np.empty((0, 2)))],
        [Trial(truth[0, :2], templates[0])],
        [Trial(np.full((9, 2), np.nan), templates[0])],
        [Trial(truth[0] * (1, 0), templates[0])],
        good,
    ]
    first, *failures, last = kind(n_jobs=2).fit_each(viewers)
    assert [str(each.status) for each in failures if each.failed] == [
        "no templates",
        "too few points",
        "too few points",
        "no spread",
    ]
    assert_array_equal(first.matrix, last.matrix)
    assert_allclose(first.matrix, kind(n_jobs=1).fit(*good[0][:2]).mapping_.matrix)
    with pytest.raises(ValueError, match="too few points"):
        kind().fit(truth[0, :2], templates[0])
    with pytest.raises(ValueError, match=r"shape \(n, 2\)"):
        kind().fit(truth[0].T, templates[0])


def test_a_missing_template_spoils_no_viewer_of_a_batch():
    points, templates = np.random.default_rng(0).normal(size=(2, 40, 2))
    viewers = [[Trial(points, each)] for each in (templates, np.vstack([templates, [np.nan, 0]]))]
    clean, holed = LikelihoodCalibrator().fit_each(viewers)
    assert holed(points) == pytest.approx(clean(points))


@ALL
def test_one_mapping_is_refused_for_a_signal_that_shifts(truth, templates, kind):
    signal = np.concatenate([truth[:6], truth[6:] + 150])
    with pytest.raises(ValueError, match="offset changes at set 6"):
        kind().fit(signal, templates)


def test_a_rough_fit_to_a_noisy_signal_is_not_ok(looks):
    noise = np.random.default_rng(0).normal(0, 130, (30, 40, 2))
    signal = [(looks(stimulus, 40, 0) + noise[stimulus]) / 100 for stimulus in range(30)]
    others = [looks(stimulus, 140, 1) for stimulus in range(30)]
    assert LikelihoodCalibrator().fit(signal, others).mapping_.status is Status.NOISY
