"""Print the gaze figures of docs/accuracy.md. Usage: gaze_accuracy.py DATA."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from faceage_core import gaze
from faceage_core.evaluation.distortion import distortion_errors, pixel_distance
from faceage_core.gaze.sessions import sights_of
from faceage_core.gaze.stimuli import folder_saliency
from faceage_core.gaze.templates import Templates
from faceage_core.io.gaze_tables import Gaze, group_rows, read_gaze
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
    return pixel_distance(PIXELS_A_DEGREE[name])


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
            [others.trial(own[name], name, subject) for name in list(own)[at : at + size]]
            for subject, own in sights.items()
            for at in range(0, len(own), size)
        ]
        viewers = [trials for trials in viewers if sum(len(trial.points) for trial in trials) >= 10]
        statuses = [each.status for each in gaze.LikelihoodCalibrator().fit_each(viewers)]
        print(f"Good data, {size}: {statuses.count('unchanged') / len(statuses):.1%} unchanged")


def blocks(whole, size):
    names = list(dict.fromkeys(whole.stimuli))
    return [part(whole, names[first : first + size]) for first in range(0, len(names), size)]


def outcomes(calibration, truth):
    """Return, for each subject: their error, if they are split, and if they are wrongly `ok`."""
    errors, rows = distance("osie")(calibration.points, truth.points), []
    for subject, own in group_rows(truth.subjects).items():
        error, is_split = errors[own].mean(), subject not in calibration
        rows.append((error, is_split, calibration.statuses[own[0]] == "ok" and error > 2))
    return rows


def report(title, rows):
    error, split, wrong = np.mean(rows, axis=0)
    print(f"{title}: {split:.1%} of {len(rows)} split, {error:.2f} degrees, {wrong:.1%} wrongly ok")


def shifted(truth, degrees):
    """Shift the later half of each subject's rows, wherever in a stimulus that starts."""
    points = truth.points.copy()
    for own in group_rows(truth.subjects).values():
        points[own[len(own) // 2 :]] += degrees * PIXELS_A_DEGREE["osie"] * np.array([0.8, 0.6])
    return replace(truth, points=points / 100)


def long_look(fixations):
    """Join eleven viewers of a stimulus into one, and leave the rest as templates."""
    joined = list(dict.fromkeys(fixations.subjects))[:11]
    count = sum(subject in joined for subject in fixations.subjects)
    stimuli, subjects, points = fixations.stimuli, fixations.subjects, fixations.points
    others = Gaze(stimuli[count:], subjects[count:], points[count:])
    return Gaze(stimuli[:count], ["one"] * count, points[:count]), others


def shifts(osie):
    settings = {
        "20 stimuli": [(block, block) for block in blocks(osie, 20)],
        "One long look": [long_look(block) for block in blocks(osie, 1)[::3]],
    }
    for name, cases in settings.items():
        for degrees in 0, 2, 4, 8:
            rows = []
            for truth, templates in cases:
                rows += outcomes(gaze.calibrate(shifted(truth, degrees), templates), truth)
            report(f"{name}, shift of {degrees}", rows)


def two_screens(osie):
    """Seven of the templates' 15 subjects are on a larger screen, from its corner or centre."""
    for size in 5, 20:
        cases = blocks(osie, size)[:: 20 // size]
        for scale, centre in (1, (0, 0)), (1.15, (0, 0)), (1.15, (400, 300)), (1.3, (400, 300)):
            rows, refused = [], 0
            for truth in cases:
                is_large = np.isin(truth.subjects, list(dict.fromkeys(truth.subjects))[1::2])
                scaled = (truth.points - centre) * scale + centre
                mixed = replace(truth, points=np.where(is_large[:, None], scaled, truth.points))
                try:
                    rows += outcomes(gaze.calibrate(shifted(truth, 0), mixed), truth)
                except ValueError:
                    refused += 1
            print(f"{size} stimuli, {scale} times from {centre}: {refused} of {len(cases)} refused")
            if rows:
                report("The others", rows)


def steady(mit):
    """False alarms on a second set, whose viewers agree less."""
    rows = []
    for truth in blocks(mit, 20):
        signal = replace(truth, points=truth.points / 100)
        calibration = gaze.calibrate(signal, truth)
        rows += [subject not in calibration for subject in set(truth.subjects)]
    print(f"MIT1003 as it is, 20 stimuli: {np.mean(rows):.1%} of {len(rows)} split")


def from_saliency(mit):
    pictures = DATA / "mit1003" / "stimuli"
    truth = part(mit, (path.stem for path in pictures.iterdir()))
    signal = replace(truth, points=truth.points / 100)
    saliency = folder_saliency(truth.stimuli, pictures, None)
    errors = distance("mit1003")(
        gaze.calibrate_from_saliency(signal, saliency).points, truth.points
    )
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
        # A subject whose signal shifted midway is scored with the last of their mappings.
        last_names = dict(zip(viewing.subjects, mappings.names, strict=True))
        errors = []
        for subject, name in last_names.items():
            own = np.array(looks.subjects) == subject
            stages = looks.points[own], mappings[name](looks.points[own])
            errors.append([np.nanmean(distance("webcam")(each, targets[own])) for each in stages])
        print(
            net, len(errors), "subjects: {:.2f} to {:.2f} degrees".format(*np.mean(errors, axis=0))
        )


def main():
    osie, mit = (read_gaze(DATA / name / "fixations.csv") for name in ("osie", "mit1003"))
    osie = part(osie, sorted(set(osie.stimuli))[100:])  # the first hundred are for tuning
    distortions("osie", osie)
    distortions("mit1003", mit)
    good_data(osie)
    shifts(osie)
    two_screens(osie)
    steady(mit)
    from_saliency(mit)
    webcam(mit)


if __name__ == "__main__":
    main()
