import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from faceage_core import kernels
from reference import sequences as reference


@given(st.integers(1, 5), st.integers(1, 4), st.integers(0, 99))
def test_marginals_equal_brute_force(frames, states, seed):
    rng = np.random.default_rng(seed)
    evidence, kinds = rng.random((3, frames, states)), rng.random((2, states, states))
    links = rng.integers(2, size=frames - 1)
    expected = [reference.chain_marginals(each, kinds[links]) for each in evidence]
    assert_allclose(kernels.chain_marginals(evidence, kinds, links, workers=2), expected)
    assert_allclose(kernels.chain_marginals(evidence[0], kinds[links]), expected[0])


@pytest.mark.parametrize("floor", [0, 0.01])
@pytest.mark.parametrize("states", [7, 32, 33, 181])
def test_banded_transitions_give_what_matrix_products_do(states, floor):
    rng = np.random.default_rng(0)
    first, second, third = evidence = rng.random((3, states))
    step = floor + np.triu(np.tril(rng.random((states, states)), 5), -2)
    middle = first @ step * second * (step @ third)
    assert_allclose(kernels.chain_marginals(evidence, step)[1], middle / middle.sum())


def test_marginals_stay_finite_over_100_000_frames():
    evidence = 1e-30 * np.random.default_rng(0).random((100_000, 5)) ** 20
    marginals = kernels.chain_marginals(evidence, 1e-9 * (np.eye(5) + 1e-6))
    assert_allclose(marginals.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.eye(2), np.eye(2)), "through frame 1"),
        ((-np.eye(2), np.eye(2)), "not logarithms"),
        ((np.eye(2), np.eye(3)), "must be"),
        ((np.eye(2), np.ones((3, 2, 2))), "need 1 links"),
        ((np.eye(2), np.eye(2), [1]), "out of range"),
        ((np.full((2, 2), np.nan), np.eye(2)), "NaN"),
    ],
)
def test_impossible_chains_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        kernels.chain_marginals(*arguments)


@pytest.mark.parametrize("length", [*range(10), 40, 256, 257, 488, 489, 2500])
def test_smoothing_equals_the_plain_definition(length):
    signals = np.random.default_rng(length).integers(0, 20, (2, length))
    expected = [reference.smooth_twice(each.astype(float)) for each in signals]
    assert_allclose(kernels.smooth_4253h_twice(signals, workers=2), expected, atol=1e-12)


@pytest.mark.parametrize("shape", [(2,), (7,), (9, 300), (1, 3001)])
@pytest.mark.parametrize("value", [np.nan, -np.inf, 2e15])
def test_smoothing_refuses_a_wild_value_anywhere(shape, value):
    for place in np.linspace(0, np.prod(shape) - 1, 20).astype(int):
        signals = np.ones(shape)
        signals.flat[place] = value
        with pytest.raises(ValueError, match="signals must be finite"):
            kernels.smooth_4253h_twice(signals, workers=2)


def test_smoothing_keeps_a_line_and_drops_a_spike():
    line = np.arange(30.0)
    assert_allclose(kernels.smooth_4253h_twice(line), line)
    assert_allclose(kernels.smooth_4253h_twice(100.0 * (line == 12)), 0)


@pytest.mark.parametrize("shape", [(7, 9, 12), (5, 30, 300)])
def test_volume_patterns_equal_the_plain_definition(shape):
    volume, turns = np.random.default_rng(0).random(shape), np.arange(5) * 2 * np.pi / 5
    down, across, none = -np.sin(turns), np.cos(turns), 0 * turns
    planes = [
        (none, 1.5 * down, 1.5 * across),
        (2 * down, none, 1.5 * across),
        (2 * down, 1.5 * across, none),
    ]
    expected = [
        reference.volume_histograms(volume, np.transpose(each), (2, 2, 2), (2, 3))
        for each in planes
    ]
    found = kernels.lbp_top(volume, (2, 3), 5, 1.5, 2, "default", workers=2)
    assert_array_equal(found, np.stack(expected, axis=2))

    rings = [(time, 0, x) for time in (-2, 0, 2) for x in (1, -1)]
    expected = reference.volume_histograms(
        volume, np.array([(-2, 0, 0), *rings, (2, 0, 0)]), (2, 1, 1), (2, 3)
    )
    assert_array_equal(kernels.vlbp(volume, (2, 3), interval=2), expected)


@pytest.mark.parametrize("method", ["ror", "uniform", "nri_uniform"])
def test_the_first_plane_is_plain_lbp(portrait, method):
    counts = kernels.lbp_top(np.stack([portrait] * 3), (1, 1), interval=1, method=method)[0, 0, 0]
    labels = kernels.lbp(portrait, method=method)[1:-1, 1:-1]
    assert_array_equal(counts, np.bincount(labels.ravel(), minlength=len(counts)))


def test_a_short_clip_is_named():
    with pytest.raises(ValueError, match="too few"):
        kernels.vlbp(np.zeros((6, 20, 20)))
