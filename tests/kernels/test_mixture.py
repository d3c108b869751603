import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.mixture import GaussianMixture

from faceage_core import kernels
from faceage_core.kernels import _density
from reference import mixture as reference

SPOTS = np.array([[150, 200], [620, 140], [400, 480], [700, 500]])


def gaze(count, seed):
    return SPOTS[np.arange(count) % 4] + np.random.default_rng(seed).normal(0, 30, (count, 2))


@given(st.integers(8, 200), st.integers(1, 7), st.integers(0, 5), st.integers(0, 1000))
def test_em_equals_the_reference(count, components, rounds, seed):
    points = gaze(count, seed)
    found = kernels.gaussian_mixture(points, components, rounds)
    for own, expected, atol in zip(
        found, reference.gaussian_mixture(points, components, rounds), (1e-4, 0.05, 10), strict=True
    ):
        assert_allclose(own, expected, atol=atol)


def test_em_finds_what_scikit_learn_does():
    points = gaze(400, 0)
    peer = GaussianMixture(4, reg_covar=0.01 * points.var(axis=0).mean(), random_state=0).fit(
        points
    )
    found = reference.densities(points, *kernels.gaussian_mixture(points, 4, 50)).sum(axis=0)
    assert_allclose(np.log(found), peer.score_samples(points), atol=0.01)


@settings(max_examples=12)
@given(st.integers(3, 50), st.integers(8, 200), st.integers(1, 7), st.integers(0, 1000))
def test_steps_follow_finite_differences(count, templates, components, seed):
    points, others = gaze(count, seed) * 0.3 - 40, gaze(templates, seed + 1)
    mixture = kernels.gaussian_mixture(others, components)
    fit = kernels.mixture_fit(points, others, components, epochs=3, learning_rate=0.02)
    mapped = points * fit.scale + fit.shift
    assert_allclose(mapped, reference.mixture_fit(points, others, mixture, 3, 0.02), atol=0.05)
    assert fit.density == pytest.approx(
        reference.densities(mapped, *mixture).sum() / count, rel=1e-3
    )


def test_batches_equal_single_fits():
    points, others = [gaze(n, n) for n in (5, 30, 12)], [gaze(n, n) for n in (60, 9, 140)]
    singles = zip(*map(kernels.mixture_fit, points, others, strict=True), strict=True)
    for found, expected in zip(
        kernels.mixture_fit(points, others, workers=2), singles, strict=True
    ):
        assert_array_equal(found, expected)


@pytest.mark.parametrize(
    "others", [np.full((9, 2), 7.0), np.arange(18.0).reshape(9, 2), [*gaze(99, 0), (1e9, 0)]]
)
def test_degenerate_templates_give_finite_fits(others):
    assert np.isfinite(np.hstack(kernels.mixture_fit(gaze(12, 1), np.array(others)))).all()


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="components is 7, but a set has only 4"):
        kernels.mixture_fit(gaze(9, 0), gaze(4, 0))
    with pytest.raises(ValueError, match="not empty"):
        kernels.gaussian_mixture(np.zeros((0, 2)))


def weighted_trials(sizes, seed):
    rng = np.random.default_rng(seed)
    return [
        (
            np.column_stack([(gaze(points, seed) - 400) / 200, rng.uniform(0.2, 1, points)]),
            np.column_stack(
                [(gaze(templates, seed + 1) - 400) / 200, rng.dirichlet([3] * templates)]
            ),
        )
        for points, templates in sizes
    ]


def climb(trials, rows, widths, rounds, affine):
    points, templates = map(np.concatenate, zip(*trials, strict=True))
    sizes = np.array([list(map(len, trial)) for trial in trials])
    densities = kernels.Densities([points], [templates], [sizes], np.full((1, 2), 1e-3), affine, 1)
    return [each[0, 0] for each in densities.climb(rows[None, None], widths, rounds)]


def likelihood(trials, rows, widths):
    return reference.log_likelihood(
        trials, rows, widths, _density.BACKGROUND, _density.BACKGROUND_WIDTH
    )


@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.integers(1, 35), st.integers(1, 40)), min_size=1, max_size=3),
    st.integers(0, 999),
)
def test_the_likelihood_equals_the_reference(sizes, seed):
    trials, rng = weighted_trials(sizes, seed), np.random.default_rng(seed)
    rows, widths = rng.normal(size=(2, 3)), rng.uniform(0.1, 1, 2)
    assert climb(trials, rows, widths, 0, True)[2] == pytest.approx(
        likelihood(trials, rows, widths), rel=1e-4, abs=1e-3
    )


@pytest.mark.parametrize("affine", [False, True])
def test_the_climb_ends_where_the_likelihood_is_level(affine):
    trials = weighted_trials([(20, 12), (9, 17)], 0)
    rows, widths, score = climb(trials, np.eye(2, 3) * 1.1, np.full(2, 0.4), 300, affine)
    assert (rows[0, 1] != 0) == affine
    free = np.array([1, affine, 1, affine, 1, 1, 1, 1], bool)
    for nudge in np.vstack([np.eye(8)[free], -np.eye(8)[free]]) * 3e-3:
        assert likelihood(trials, rows + nudge[:6].reshape(2, 3), widths + nudge[6:]) < score + 1e-4


@pytest.mark.parametrize(
    ("points", "sizes", "least_widths", "cause"),
    [
        ([np.ones((4, 3))], [[[5, 2]]], [[1, 1]], "must add up"),
        ([np.ones((4, 3))], [[[4, 3]]], [[1, 1]], "must add up"),
        ([np.ones((4, 3))], [[[5, 1], [-1, 1]]], [[1, 1]], "out of range"),
        ([np.ones((4, 2))], [[[4, 2]]], [[1, 1]], r"points\[0\]"),
        ([np.full((4, 3), np.nan)], [[[4, 2]]], [[1, 1]], "NaN"),
        ([np.ones((4, 3))], [[[4, 2]]], [[1, 1]] * 2, "2 viewers"),
    ],
)
def test_trials_that_disagree_are_refused(points, sizes, least_widths, cause):
    with pytest.raises(ValueError, match=cause):
        kernels.Densities(points, [np.ones((2, 3))], sizes, least_widths)
