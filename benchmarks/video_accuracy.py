"""Print the pose, trait, tracking and dynamics figures of docs/accuracy.md.

Usage: video_accuracy.py DATA [--only NAME...]
"""

import argparse
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline

sys.path.append(str(Path(__file__).parent))  # `python -P` leaves it out

import smiles
from faceage_core import VideoAnalyzer, dynamics, pose
from faceage_core.age import TwoLevelRegressor
from faceage_core.faces import load_views
from faceage_core.faces.locate import view_landmarks
from faceage_core.features.dynamics import DynamicFeatures
from faceage_core.features.presets import texture_features
from faceage_core.io.images import read_rgb
from faceage_core.io.labels import read_labels
from faceage_core.pose.smoothing import likeliest_angles, nearest_pose
from printing import heading, row


@cache
def london():
    labels = read_labels(options.data / "london/labels.csv", trait="gender", yaw=True)
    views, found = load_views(labels)
    print(f"London: {len(found)} of {len(labels)} photos show a face")
    return views, *map(
        np.array, zip(*((label.yaw, label.trait, label.person) for label in found), strict=True)
    )


def show(name, *shares):
    row(name, *(100 * np.mean(each) for each in shares))


def poses():
    views, yaws, _, people = london()
    hits = defaultdict(list)
    for train, test in GroupKFold(5).split(views, groups=people):
        model = pose.PoseCodebook(random_state=0).fit(views[train], yaws[train])
        for density in ("gaussian", "cauchy", "kernel"):
            estimates = model.set_params(density=density).predict(views[test])
            hits[density].extend(nearest_pose(estimates) == nearest_pose(yaws[test]))
    heading("Density", "Right pose of five, %")
    for density, own in hits.items():
        show(density, own)


def sweeps():
    """People 11 to 15 turn through 13 yaws at 5 frames a second. 1 to 10 teach the codebook."""
    table = options.data / "pointing04/labels.csv"
    labels = read_labels(table, yaw=True, age=False)
    sweep_of = {
        label: (label.subject, label.cells["series"], label.cells["pitch"]) for label in labels
    }
    level = [label for label in labels if abs(int(sweep_of[label][2])) <= 30]
    views, found = load_views(label for label in level if int(label.subject) <= 10)
    model = pose.PoseCodebook(random_state=0).fit(views, [label.yaw for label in found])
    tested = sorted(
        (label for label in level if int(label.subject) > 10),
        key=lambda label: (sweep_of[label], label.yaw),
    )
    views, found = load_views(tested)
    truth, rng = np.reshape([label.yaw for label in tested], (-1, 13)), np.random.default_rng(0)
    is_shown = rng.permutation(truth.size).reshape(truth.shape) >= truth.size / 4
    sources = {
        "Codebook": model.densities(views),
        "Landmark net": pose.angle_evidence([view_landmarks(view).angles[0] for view in views]),
    }
    heading(
        f"{len(truth)} sweeps, right pose, %", "Alone", "Last held", "Paper", "Walk", "Its error"
    )
    for name, densities in sources.items():
        evidence = np.ones((*truth.shape, len(pose.ANGLES)))
        evidence.reshape(truth.size, -1)[
            np.isin([label.line for label in tested], [label.line for label in found])
        ] = densities
        evidence[~is_shown] = 1
        is_blank = np.ptp(evidence, axis=2) == 0
        alone = np.where(is_blank, 0, likeliest_angles(evidence))  # a blank frame is called frontal
        last = np.maximum.accumulate(np.where(is_blank, 0, np.arange(13)), axis=1)
        smoothed = [
            likeliest_angles(pose.smooth_angles(evidence, np.arange(13) / 5, each))
            for each in ("paper", "walk")
        ]
        estimates = [alone, np.take_along_axis(alone, last, 1), *smoothed]
        show(
            name,
            *(nearest_pose(each) == nearest_pose(truth) for each in estimates),
            abs(smoothed[1] - truth) / 100,
        )


def traits():
    """Each person's ten views are their video, and the codebook gives the poses."""
    views, yaws, genders, people = london()
    models = {
        "A codebook for each pose": pose.PoseTraits(random_state=0),
        "One codebook": pose.PoseTraits(poses=(0,), random_state=0),
        "Pixel SVM": pose.PixelVote(),
    }
    hits = defaultdict(lambda: ([], []))
    for train, test in GroupKFold(5).split(views, groups=people):
        densities = (
            pose.PoseCodebook(random_state=0).fit(views[train], yaws[train]).densities(views)
        )
        for name, model in models.items():
            model.fit(views[train], genders[train], *([] if name == "Pixel SVM" else [yaws[train]]))
            hits[name][0].extend(model.predict(views[test], densities[test]) == genders[test])
            for own in (people == person for person in set(people[test])):
                hits[name][1].append(
                    model.predict_person(views[own], densities[own]) == genders[own][0]
                )
    heading("Gender, % right", "From one view", "From all views")
    for name, own in hits.items():
        show(name, *own)


def clips():
    heading("Clip", "Tracks", "Largest step of age: a file", "Live: mean", "Live: largest")
    for path in sorted((options.data / "clips").iterdir()):
        steps = []
        for analyzer in (VideoAnalyzer(10), VideoAnalyzer()):
            ages = defaultdict(list)
            for face in (face for result in analyzer.read(path) for face in result.faces):
                ages[face.track].append(face.age)
            steps.append(abs(np.concatenate([np.diff(each) for each in ages.values()])))
        row(path.name, len(ages), steps[0].max(), steps[1].mean(), steps[1].max())


def actors(count):
    """The tracker's settings were chosen on people before the 20th."""
    labels = read_labels(options.data / "london/labels.csv", trait="expression", yaw=True)
    rows = [
        label for label in labels if label.yaw == 0 and label.trait == "neutral" and label.age > 0
    ][-count:]
    return ((label.age, smiles.Actor(read_rgb(label.path), label.line)) for label in rows)


def blended_actors():
    """London's even-numbered people; the tracker's settings were chosen on odd-numbered ones."""
    labels = read_labels(options.data / "london/labels.csv", trait="expression", yaw=True)
    photos = {(label.subject, label.trait): label.path for label in labels if label.yaw == 0}
    for person in sorted({person for person, _ in photos if int(person) % 2 == 0})[:20]:
        pair = (read_rgb(photos[person, look]) for look in ("neutral", "smiling"))
        yield smiles.BlendedActor(*pair, seed=int(person))


def surfaces():
    track_surfaces(actor for _, actor in actors(20))


def blends():
    cast = list(blended_actors())
    track_surfaces(cast)
    first = np.array([true_changes(actor) for actor in cast])
    for actor in cast:
        actor.take_turn_from_flow()
    second = np.array([true_changes(actor) for actor in cast])
    heading("Patch", "Two estimates of the truth differ by", "In sign, clips")
    for name, own, other in zip(dynamics.face_model.PATCHES, first.T, second.T, strict=True):
        row(name, abs(own - other).mean(), int(np.sum(own * other < 0)))


def true_changes(actor):
    """Return by how many per cent each patch grows in the full smile."""
    clip = actor.play([0] * 4 + [1] * 4, head=0)
    areas = dynamics.expression_from_landmarks(clip.times, clip.vertices).deformation
    return 100 * (areas[..., -1] / areas[..., 0] - 1).mean(axis=1)


def track_surfaces(cast):
    misses, correlations, errors, drifts, rises = [], [], [], [], []
    for actor in cast:
        strengths, corners = smiles.smile_curve(*actor.rng.integers(8, 20, 4))
        clip, still = actor.play(strengths), actor.play(np.zeros(45))
        found, unmoved = (
            dynamics.expression_from_frames(zip(*each[:2], strict=True)) for each in (clip, still)
        )
        truth = dynamics.expression_from_landmarks(clip.times, clip.vertices).deformation.mean(
            axis=1
        )
        if found.phases:
            onset, _, offset = found.phases
            misses.append(abs(corners - (onset[0], onset[-1], offset[0], offset[-1])).max())
        correlations.append(np.diag(np.corrcoef(found.deformation.mean(axis=1), truth), 7))
        at_apex = (found.deformation.mean(axis=1) - truth)[:, corners[1] : corners[2]]
        errors.append(100 * abs(at_apex.mean(axis=1)))
        drifts.append(100 * abs(unmoved.deformation.mean(axis=1) - 1).max(axis=1))
        rises.append(100 * abs(truth - 1).max(axis=1))
        assert unmoved.phases is None
    print(f"\n{len(misses)} of {len(rises)} smiles widen the lips enough to be split into phases")
    print(f"Clips by their worst phase border, 0, 1, ... frames off: {np.bincount(misses)}")
    heading(
        *("Patch", "True change, %", "Error at the apex", "Correlation: median", "Least"),
        *("Negative", "Their largest true change, %", "Head alone, most %"),
    )
    by_patch = map(np.transpose, (rises, errors, correlations, drifts))
    for name, rise, error, own, drift in zip(dynamics.face_model.PATCHES, *by_patch, strict=True):
        negative = int(np.sum(own < 0)), rise[own < 0].max(initial=0)
        row(name, rise.mean(), error.mean(), np.median(own), own.min(), *negative, drift.max())


def fusion():
    """Older people are made to smile more slowly, with as much chance variation as 4 years give."""
    ages, expressions = [], []
    for age, actor in actors(80):
        onset, offset = np.rint(2 + actor.rng.normal(age, 4, 2) / 2.5).astype(int)
        strengths, _ = smiles.smile_curve(3, onset, actor.rng.integers(4, 12), offset)
        clip = actor.play(actor.rng.uniform(0.7, 1.2) * strengths)
        expressions.append(
            dynamics.expression_from_frames(zip(*clip[:2], strict=True), volume=True)
        )
        ages.append(age)
    ages, faces = np.array(ages), np.array([each.neutral for each in expressions])
    appearance = texture_features("ief", 0)
    contenders = {"Appearance": (appearance, faces)} | {
        name: (DynamicFeatures(*settings), np.array(expressions))
        for name, settings in {
            "Deformation": ("deformation",),
            "Deformation and appearance": ("deformation", "offset", appearance),
            "Onset and appearance": ("deformation", "onset", appearance),
            "Displacement": ("displacement",),
            "LBP-TOP": ("lbp-top",),
            "VLBP": ("vlbp",),
        }.items()
    }
    heading("Features", "MAE")
    for name, (features, samples) in contenders.items():
        dynamic = getattr(features, "n_dynamic", 0)
        regressor = TwoLevelRegressor(
            n_dynamic=dynamic, n_selected=(10, 30, 100) if dynamic else None, random_state=0
        )
        model = make_pipeline(features, regressor)
        errors = [
            abs(model.fit(samples[train], ages[train]).predict(samples[test]) - ages[test]).mean()
            for train, test in GroupKFold(5).split(ages, groups=range(len(ages)))
        ]
        row(name, errors)


PARTS = {each.__name__: each for each in (poses, sweeps, traits, clips, surfaces, blends, fusion)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds london, pointing04 and clips")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    for name in options.only:
        PARTS[name]()
