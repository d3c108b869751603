import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import gennorm
from skimage import data as samples

from faceage_core.gaze import (
    Screen,
    graph_saliency,
    heterogeneity,
    image_complexity,
    saliency_templates,
)


def test_degrees_shrink_towards_the_screens_edge():
    screen = Screen(1000, 800, physical_width=50, distance=25)
    assert_allclose(
        screen.degrees([(500, 400), (0, 400), (9, 9)], [(1000, 400), (1000, 400), (9, 9)]),
        (45, 90, 0),
    )
    middle, edge = screen.degrees([(500, 400), (990, 400)], [(510, 400), (1000, 400)])
    assert middle == pytest.approx(2 * edge, rel=0.02)
    with pytest.raises(ValueError, match="positive"):
        Screen(1000, 800, 50, 0)


def test_heterogeneity_equals_the_formula_for_two_gaussians():
    first = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)], float)
    second = first + np.array([3, 0])
    variance = 1.01 + 0.15**2 * np.vstack([first, second]).var(axis=0).mean()
    assert heterogeneity([first, second], components=1) == pytest.approx(9 / variance, rel=1e-4)
    assert heterogeneity([first, first, first]) == pytest.approx(0, abs=1e-9)
    assert np.isnan(heterogeneity([first, np.full((3, 2), np.nan)]))


def test_viewers_of_one_stimulus_differ_less_than_those_of_several(looks):
    same, mixed = ([looks(seed * step, 25, seed) for seed in range(6)] for step in (0, 1))
    assert 2 * heterogeneity(same, 5) < heterogeneity(mixed, 5)


def test_complexity_of_noise_and_of_one_object():
    noise = np.random.default_rng(0).normal(0.5, 0.1, (300, 300)).clip(0, 1)
    beta, gamma = image_complexity(noise)
    assert gamma == pytest.approx(2, abs=0.1)
    assert image_complexity(noise / 2)[0] == pytest.approx(beta / 2, rel=0.03)
    assert gennorm(gamma, scale=beta).std() == pytest.approx(
        0.0159, rel=0.05
    )  # of the filtered noise
    assert image_complexity(samples.horse())[1] < image_complexity(samples.grass())[1]
    assert np.isnan(image_complexity(np.zeros((9, 9)))).all()


@pytest.mark.parametrize("odd", [(200, 40, 40), (250, 250, 250)], ids=["colour", "brightness"])
def test_the_odd_patch_is_the_most_salient(odd):
    picture = np.full((300, 400, 3), (60, 130, 90), np.uint8)
    picture[60:100, 280:320] = odd
    saliency = graph_saliency(picture)
    assert (saliency.shape, saliency.sum()) == ((24, 32), pytest.approx(1))
    points, weights = saliency_templates(saliency, (300, 400))
    assert_allclose(points[weights.argmax()], (300, 80), atol=20)


def test_a_blank_picture_is_even_and_a_blank_map_is_refused():
    assert np.ptp(graph_saliency(np.zeros((1, 500)))) < 1e-9
    with pytest.raises(ValueError, match="all zero"):
        saliency_templates(np.zeros((9, 9)))


def test_a_crowds_heterogeneity_is_that_of_all_its_pairs(looks, monkeypatch):
    two_kinds = [looks(int(seed < 50), 20, seed) for seed in range(100)]
    sampled = heterogeneity(two_kinds)
    monkeypatch.setattr("faceage_core.gaze.analysis._MOST_PARTNERS", 99)
    assert sampled == pytest.approx(heterogeneity(two_kinds), rel=0.04)
