"""A sample of what `benchmarks/gaze_accuracy.py` measures."""

import pytest

from faceage_core.evaluation.distortion import distortion_errors, pixel_distance
from faceage_core.gaze import ClosestCalibrator, LikelihoodCalibrator, MixtureCalibrator
from faceage_core.io.gaze_tables import Gaze, read_gaze


@pytest.fixture(scope="module")
def osie(data):
    gaze = read_gaze(data / "osie" / "fixations.csv")
    rows = slice(gaze.stimuli.index("1101"), gaze.stimuli.index("1201"))
    return Gaze(gaze.stimuli[rows], gaze.subjects[rows], gaze.points[rows])


@pytest.mark.parametrize(
    ("kind", "stimuli", "most"),
    [
        (LikelihoodCalibrator, 1, 1.55),
        (LikelihoodCalibrator, 10, 0.5),
        (ClosestCalibrator, 1, 1.9),
        (MixtureCalibrator, 1, 2.2),
    ],
)
def test_distorted_fixations_come_back(osie, kind, stimuli, most):
    errors = distortion_errors(osie, kind(), pixel_distance(24), stimuli)
    assert errors.error < most < 8 < errors.before
