import numpy as np
import pytest
from scipy.stats import multivariate_normal

from faceage_core.pose import ANGLES, angle_evidence, smooth_angles
from faceage_core.pose.smoothing import likeliest_angles, pose_chances


def smoothed(angles, times, **settings):
    return likeliest_angles(smooth_angles(angle_evidence(angles), times, **settings))


def test_blank_frames_are_filled_in_and_a_wild_one_is_overruled():
    truth = np.linspace(-60, 60, 61)
    seen = truth + np.random.default_rng(0).normal(0, 3, 61)
    seen[10:16], seen[30] = np.nan, -80
    assert abs(smoothed(seen, np.arange(61) / 30) - truth).max() < 6


def test_a_blank_frame_follows_the_neighbour_that_is_nearer_in_time():
    assert (
        smoothed([0, np.nan, 20], [0, 0.03, 0.3])[1]
        < 5
        < 15
        < smoothed([0, np.nan, 20], [0, 0.27, 0.3])[1]
    )


def test_only_the_papers_pairs_pull_towards_frontal():
    angles, times = [80] + [np.nan] * 5, np.arange(6) / 30
    assert smoothed(angles, times)[-1] == pytest.approx(80, abs=3)
    assert abs(smoothed(angles, times, pairwise="paper")[-1]) < 30


def test_the_papers_pairs_are_its_gaussian():
    covariance = 0.8 * np.sqrt(2500 * 5000)
    gaussian = multivariate_normal([91, 91], [[2500, covariance], [covariance, 5000]])
    expected = gaussian.pdf([(121, step) for step in range(1, 182)])
    found = smooth_angles([ANGLES == 30, np.ones(181)], [0, 1], "paper")[1]
    assert found == pytest.approx(expected / expected.sum())


def test_a_yaw_between_two_poses_belongs_to_both():
    assert pose_chances(angle_evidence(22.5)) == pytest.approx([0, 0, 0.5, 0.5, 0], abs=0.01)


def test_times_must_rise():
    with pytest.raises(ValueError, match="rising times"):
        smoothed([0, 0], [1, 1])
