"""Print the gaze figures of docs/accuracy.md. Usage: gaze_accuracy.py DATA."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from faceage_core import gaze
from faceage_core.evaluation.distortion import distortion_errors
from faceage_core.gaze.stimuli import folder_saliency
from faceage_core.gaze.viewers import Templates, calibrated_columns, sights_of
from faceage_core.io.gaze_tables import Gaze, read_gaze
from faceage_core.io.tables import numbers, read_table

DATA = Path(sys.argv[1])
PIXELS_A_DEGREE = {"osie": 24, "mit1003": 35, "webcam": 54.05}


def part(whole, stimuli):
    rows = np.flatnonzero(np.isin(whole.stimuli, list(stimuli)))
    return Gaze(
        *([column[row] for row in rows] for column in (whole.stimuli, whole.subjects)),
        whole.points[rows],
    )


def distance(name):
    return lambda points, others: np.hypot(*(points - others).T) / PIXELS_A_DEGREE[name]


def distortions(name, fixations):
    for kind in gaze.LikelihoodCalibrator, gaze.ClosestCalibrator, gaze.MixtureCalibrator:
        for stimuli in 1, 10:
            print(
                name,
                kind.__name__,
                stimuli,
                distortion_errors(fixations, kind(), distance(name), stimuli),
            )


def good_data(osie):
    sights = sights_of(osie)
    others = Templates(sights)
    for size in 1, 10:
        viewers = [
            [
                gaze.Trial(own[name], others.of_others(name, subject))
                for name in list(own)[at : at + size]
            ]
            for subject, own in sights.items()
            for at in range(0, len(own), size)
        ]
        viewers = [trials for trials in viewers if sum(len(trial.points) for trial in trials) >= 10]
        statuses = [each.status for each in gaze.LikelihoodCalibrator().fit_each(viewers)]
        print(f"Good data, {size}: {statuses.count('unchanged') / len(statuses):.1%} unchanged")


def from_saliency(mit):
    pictures = DATA / "mit1003" / "stimuli"
    truth = part(mit, (path.stem for path in pictures.iterdir()))
    signal = replace(truth, points=truth.points / 100)
    mappings = gaze.calibrate_from_saliency(signal, folder_saliency(truth.stimuli, pictures, None))
    columns = calibrated_columns(signal, mappings)
    errors = distance("mit1003")(np.column_stack([columns["x"], columns["y"]]), truth.points)
    print(f"From saliency alone, {len(set(truth.stimuli))} stimuli: {errors.mean():.2f} degrees")


def webcam(mit):
    folder = DATA / "webcam-gaze"
    frames = read_table(folder / "stimuli.csv", ["stimulus"])
    placing = numbers(frames[["frame_scale", "frame_x_offset"]])
    placing = dict(zip(frames["stimulus"], placing, strict=True))

    def in_frame(fixations):
        scale, offset = np.array([placing[name] for name in fixations.stimuli]).T
        return replace(
            fixations, points=fixations.points * scale[:, None] + np.outer(offset, (1, 0))
        )

    for net in "eth", "faze":
        viewing = in_frame(read_gaze(folder / f"freeview_samples_{net}.csv"))
        mappings = gaze.calibrate(viewing, in_frame(part(mit, placing)))
        looks = read_gaze(folder / f"targets_{net}.csv")
        targets = numbers(looks.tables[0][["target_x", "target_y"]])
        errors = [
            [
                np.nanmean(distance("webcam")(each, targets[own]))
                for each in (points, mappings[subject](points))
            ]
            for subject in sorted(mappings)
            for own in [np.array(looks.subjects) == subject]
            for points in [looks.points[own]]
        ]
        print(
            net, len(errors), "subjects: {:.2f} to {:.2f} degrees".format(*np.mean(errors, axis=0))
        )


def main():
    osie, mit = (read_gaze(DATA / name / "fixations.csv") for name in ("osie", "mit1003"))
    osie = part(osie, sorted(set(osie.stimuli))[100:])  # the first hundred are for tuning
    distortions("osie", osie)
    distortions("mit1003", mit)
    good_data(osie)
    from_saliency(mit)
    webcam(mit)


if __name__ == "__main__":
    main()
