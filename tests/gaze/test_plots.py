import numpy as np
from numpy.testing import assert_allclose

from faceage_core.plotting.gaze import plot_gaze

STOPS = np.array([(400.0, 300), (120, 80), (500, 90), (650, 500)])


def numbers_in(axes):
    return {text.get_text(): text.get_position() for text in axes.texts}


def test_a_scan_path_has_a_start_mark_numbers_and_a_name_in_its_colour():
    figure = plot_gaze("cat", {"Gaze": {"ann": STOPS, "bo": STOPS[:1] + 9}})
    (legend,), axes = figure.legends, figure.axes[0]
    stars = [line for line in axes.lines if line.get_marker() == "*"]
    assert [star.get_xydata().tolist() for star in stars] == [[[400, 300]], [[409, 309]]]
    assert numbers_in(axes) == {"2": (120, 80), "3": (500, 90), "4": (650, 500)}
    assert [text.get_text() for text in legend.get_texts()] == ["ann", "bo", "first fixation"]
    assert [mark.get_color() for mark in legend.legend_handles[:2]] == [
        star.get_color() for star in stars
    ]


def test_dense_samples_are_numbered_by_fixation():
    samples = STOPS.repeat(200, axis=0) + np.random.default_rng(0).normal(0, 3, (800, 2))
    samples[::50] = np.nan
    numbers = numbers_in(plot_gaze("cat", {"Gaze": {"ann": samples}}).axes[0])
    assert list(numbers) == ["2", "3", "4"]
    assert_allclose(list(numbers.values()), STOPS[1:], atol=2)
