"""Calibrating whole tables."""

import time
from dataclasses import replace

import numpy as np
import pytest

from faceage_core.gaze import (
    ClosestCalibrator,
    LikelihoodCalibrator,
    Status,
    calibrate,
    calibrate_from_saliency,
    describe_stimuli,
)
from faceage_core.gaze.sessions import common_names
from faceage_core.io.gaze_tables import Gaze

STIMULI, FIXATIONS = 12, 12
PLACE = np.arange(STIMULI).repeat(FIXATIONS)[:, None]  # of each of one subject's rows


@pytest.fixture(scope="module")
def watch(looks):
    def watch(subjects, stimuli=STIMULI):
        pairs = [(subject, stimulus) for subject in subjects for stimulus in range(stimuli)]
        return Gaze(
            [f"s{stimulus}" for _, stimulus in pairs for _ in range(FIXATIONS)],
            [f"v{subject}" for subject, _ in pairs for _ in range(FIXATIONS)],
            np.vstack([looks(stimulus, FIXATIONS, subject) for subject, stimulus in pairs]),
        )

    return watch


@pytest.fixture(scope="module")
def truth(watch):
    return watch([0])


@pytest.fixture(scope="module")
def templates(watch):
    return watch(range(1, 11))


def error(calibration, truth):
    return np.linalg.norm(calibration.points - truth.points, axis=1).mean()


def test_a_steady_signal_keeps_one_mapping(templates):
    calibration = calibrate(replace(templates, points=templates.points / 50), templates)
    assert {name: each.status for name, each in calibration.items()} == {
        f"v{subject}": Status.OK for subject in range(1, 11)
    }
    assert calibration.notes() == []


@pytest.mark.parametrize(
    ("offsets", "parts"),
    [
        ((PLACE >= 6) * (160, 120), 2),
        ((PLACE >= 6) * (36, 27), 2),
        ((np.arange(len(PLACE))[:, None] >= 77) * (160, 120), 2),
        ((PLACE >= 9) * (-700, 0), 2),
        (PLACE % 2 * (0, 130), 2),
        (PLACE // 4 * (120, -90), 3),
    ],
    ids=["midway", "slightly", "inside a stimulus", "late and far", "every other", "twice"],
)
def test_each_offset_gets_its_own_mapping(truth, templates, offsets, parts):
    calibration = calibrate(replace(truth, points=(truth.points + offsets) / 50), templates)
    assert list(calibration) == [f"v0, part {part + 1}" for part in range(parts)]
    assert set(calibration.statuses) == {Status.SPLIT}
    assert error(calibration, truth) < 10
    assert "--session-column" in calibration.notes()[0]


@pytest.mark.parametrize("samples", [1, 20], ids=["fixations", "dense samples"])
def test_a_shift_during_one_long_look_is_cut_where_it_happens(looks, templates, samples):
    truth = looks(0, 200, 0).repeat(samples, axis=0)
    truth += np.random.default_rng(0).normal(0, 1, truth.shape)
    is_late = np.arange(len(truth)) >= 117 * samples
    steady = Gaze(["s0"] * len(truth), ["ann"] * len(truth), truth / 50)
    assert list(calibrate(steady, templates)) == ["ann"]

    calibration = calibrate(replace(steady, points=steady.points + is_late[:, None] * 2), templates)
    assert list(calibration) == ["ann, part 1", "ann, part 2"]
    assert np.sum((np.array(calibration.names) == "ann, part 2") != is_late) <= samples
    assert np.linalg.norm(calibration.points - truth, axis=1).mean() < 10


def test_every_method_follows_a_shift(truth, templates):
    shifted = replace(truth, points=(truth.points + (PLACE >= 6) * 200) / 50)
    assert error(calibrate(shifted, templates, ClosestCalibrator()), truth) < 30
    stimuli = np.array(templates.stimuli)
    saliency = {
        name: (templates.points[stimuli == name], np.full(120, 1 / 120)) for name in truth.stimuli
    }
    assert error(calibrate_from_saliency(shifted, saliency), truth) < 10


def test_a_row_on_no_stimulus_goes_with_the_showing_before_it(truth, templates):
    stimuli = [name if row % FIXATIONS < 11 else "" for row, name in enumerate(truth.stimuli)]
    shifted = Gaze(stimuli, truth.subjects, truth.points + (PLACE >= 6) * 200)
    assert calibrate(shifted, templates).names == ["v0, part 1"] * 72 + ["v0, part 2"] * 72


def test_two_people_under_one_name_are_told_apart(watch, templates):
    truth = watch([0, 99])
    signal = truth.points * np.repeat([(0.6, 1.4), (1.5, 0.8)], len(PLACE), axis=0)
    calibration = calibrate(Gaze(truth.stimuli, ["1"] * len(signal), signal), templates)
    assert (len(calibration), error(calibration, truth) < 10) == (2, True)


def test_sessions_are_fitted_apart_and_never_teach_each_other(truth, templates):
    sessions = replace(truth, sessions=["a"] * 72 + ["b"] * 72)
    assert list(calibrate(sessions, templates)) == ["v0, session a", "v0, session b"]
    assert set(calibrate(sessions, sessions).statuses) == {Status.NO_TEMPLATES}


def test_stimuli_from_another_screen_are_mapped_into_its_pixels(truth, templates):
    def on_two_screens(gaze):
        is_large = np.array([int(name[1:]) % 2 for name in gaze.stimuli])[:, None]
        return replace(gaze, points=gaze.points * np.where(is_large, 1.6, 1))

    assert error(calibrate(truth, on_two_screens(templates)), on_two_screens(truth)) < 10


@pytest.mark.parametrize(
    ("scale", "shift"), [(1.15, 0), (1.28, 0), (2, (-400, -300)), (1, (240, 0))]
)
def test_subjects_from_two_screens_are_refused_as_templates(truth, templates, scale, shift):
    points = templates.points.copy()
    points[6 * len(PLACE) :] = points[6 * len(PLACE) :] * scale + shift
    with pytest.raises(ValueError, match=r"like 'v1' and one like 'v7'.*screens of different"):
        calibrate(truth, replace(templates, points=points))


def test_screens_that_are_too_alike_to_refuse_give_no_plain_ok(watch):
    viewer, others = watch([0], 4), watch(range(1, 11), 4)
    drifts = np.random.default_rng(0).normal(0, 15, (10, 2)).repeat(4 * FIXATIONS, axis=0)
    statuses = []
    for scale in np.arange(1, 1.3, 0.01):
        points = others.points + drifts
        points[len(points) // 2 :] *= scale
        try:
            calibration = calibrate(
                replace(viewer, points=viewer.points / 9), replace(others, points=points)
            )
        except ValueError:
            break
        statuses.append(calibration["v0"].status)
    assert statuses[0] is Status.OK
    assert statuses[-1] is Status.MIXED_TEMPLATES
    assert "same screen" in calibration.notes()[0]


@pytest.mark.parametrize("count", [2, 3, 20])
def test_templates_that_each_drift_a_little_are_not_two_groups(watch, truth, count):
    others = watch(range(1, count + 1))
    drifts = np.random.default_rng(0).normal(0, 12, (count, 2)).repeat(len(PLACE), axis=0)
    calibration = calibrate(truth, replace(others, points=others.points + drifts))
    assert error(calibration, truth) < 20


def test_stimuli_match_with_or_without_folder_and_suffix(truth, templates):
    as_files = [f"images\\{name}.JPG" for name in truth.stimuli]
    assert error(calibrate(Gaze(as_files, truth.subjects, truth.points / 9), templates), truth) < 8
    apart = ["a/1.png", "b/1.png", "cat.jpg", "cat.png", "v1.5", "v1.25", ""]
    assert list(common_names(apart).values()) == apart
    assert set(common_names(["7", "7.0", "7.jpg"]).values()) == {"7"}


def test_nobody_in_a_crowd_is_their_own_template(watch):
    crowd = watch(range(200), stimuli=2)
    calibration = calibrate(replace(watch([0], 2), points=watch([0], 2).points / 9), crowd)
    assert error(calibration, watch([0], 2)) < 12
    loner = replace(crowd, subjects=["v0"] * len(crowd.points))
    assert calibrate(loner, loner)["v0"].status is Status.NO_TEMPLATES


@pytest.mark.parametrize(
    "job",
    [
        lambda gaze: calibrate(gaze, gaze, LikelihoodCalibrator(n_jobs=1)),
        lambda gaze: calibrate_from_saliency(
            gaze, {"s0": (gaze.points[:50], np.ones(50))}, None, 0
        ),
        describe_stimuli,
    ],
    ids=["calibrate", "saliency", "describe"],
)
def test_time_grows_linearly_with_subjects(watch, job):
    def seconds_a_subject(count):
        gaze = watch(range(count), stimuli=1)
        start = time.thread_time()
        job(gaze)
        return (time.thread_time() - start) / count

    assert seconds_a_subject(1200) < 3 * seconds_a_subject(170)
