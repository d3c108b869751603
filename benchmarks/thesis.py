"""Rerun the thesis's comparisons of still-image methods on public data, and print Markdown tables.

Usage: thesis.py DATA [--quick] [--only NAME...]. Every figure is a mean and deviation over folds.
"""

import argparse
import sys
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

sys.path.append(str(Path(__file__).parent))  # `python -P` leaves it out

from faceage_core import age
from faceage_core.age.folds import fold_errors, subject_folds
from faceage_core.evaluation.study import Experiment
from faceage_core.faces import load_faces
from faceage_core.faces.degrade import DEGRADATIONS, degrade
from faceage_core.features import BIFFeatures, RegionFeatures
from faceage_core.features.presets import TEXTURES, quality_features, texture_features
from faceage_core.io.labels import read_labels
from printing import heading, row


class Faces(NamedTuple):
    pixels: np.ndarray
    ages: np.ndarray
    people: np.ndarray
    traits: np.ndarray

    def folds(self, count):
        return subject_folds(self.ages, self.people, count, np.random.RandomState(0))

    def experiment(self, folds=5):
        return Experiment(self.ages, self.people, folds, 0)


def gather(labels, detect=False):
    columns = np.array([(label.person, label.trait or "") for label in labels]).T
    return Faces(*load_faces(labels, detect=detect), *columns)


@cache
def utkface():
    labels = read_labels(options.data / "utkface/train.csv", trait="gender")
    order = np.random.default_rng(0).permutation(len(labels))
    return gather([labels[at] for at in order[: 500 if options.quick else 6000]])


@cache
def fgnet():
    labels = read_labels(options.data / "fgnet/labels.csv", eyes=True)
    return gather(labels[: 250 if options.quick else None])


def london():
    labels = read_labels(options.data / "london/labels.csv", trait="expression", yaw=True)
    return gather([label for label in labels if label.yaw == 0 and not np.isnan(label.age)], True)


def encodings():
    heading("Encoding, UTKFace", "MAE", "Seven groups, %")
    faces = utkface()
    experiment = faces.experiment()
    groups, classifier = age.age_groups(experiment.ages), age.AgeGroupClassifier(random_state=0)
    counts = (16, 64) if options.quick else (16, 64, 256, 1024)
    usual = counts[-2]
    settings = [("ief", count, soft, False) for count in counts for soft in (False, True)]
    settings += [
        (name, usual, soft, name == "ief") for name in ("ief", "gef") for soft in (False, True)
    ]
    for name, count, soft, per_patch in settings:
        features = texture_features(name, 0, n_codes=count, soft=soft, per_patch=per_patch)
        vectors = experiment.vectors(features, faces.pixels)
        row(
            f"`{name}`, {count} codes, {'soft' if soft else 'hard'}" + ", per patch" * per_patch,
            fold_errors(experiment.regressor, vectors, experiment.ages, experiment.folds),
            100 * cross_val_score(classifier, vectors, groups, cv=experiment.folds),
        )


def pairs():
    """Call two faces one person below a distance, which the other folds' people set."""
    heading("Pairs, FG-NET", "Same person", "Different people", "Told apart, %")
    faces = fgnet()
    experiment = faces.experiment()
    people = faces.people[experiment.scored]
    for soft in (False, True):
        features = texture_features("ief", 0, soft=soft, cell_components=None)
        vectors = experiment.vectors(features, faces.pixels) / 8  # unit length, for 64 cells
        distances = np.sqrt((2 - 2 * vectors @ vectors.T).clip(0))
        results = []
        for rows in experiment.folds:
            (same, different), tested = (_pair_distances(distances, people, own) for own in rows)
            limits = np.quantile(same, np.linspace(0, 1, 200))
            limit = max(limits, key=lambda limit: _told_apart(same, different, limit))
            results.append([*map(np.mean, tested), _told_apart(*tested, limit)])
        row("Soft" if soft else "Hard", *np.transpose(results))


def _pair_distances(distances, people, rows):
    first, second = np.transpose(list(combinations(rows, 2)))
    own, is_same = distances[first, second], people[first] == people[second]
    return own[is_same], own[~is_same]


def _told_apart(same, different, limit):
    return 50 * (np.mean(same <= limit) + np.mean(different > limit))


def joint():
    for title, faces in [("London by expression", london()), ("UTKFace by gender", utkface())]:
        heading(title, "MAE", "Label, %")
        folds = faces.folds(5)
        vectors = [
            texture_features("lbp", 0).fit(faces.pixels[train]).transform(faces.pixels)
            for train, _ in folds
        ]
        for smoothness, note in [(15, ""), (0, ", each age alone")][: 1 if options.quick else 2]:
            for mode in ("independent", "pairs", "joint"):
                model, results = (
                    age.JointRegressor((8, 8), mode, smoothness=smoothness, random_state=0),
                    [],
                )
                for own, (train, test) in zip(vectors, folds, strict=True):
                    model.fit(own[train], faces.ages[train], faces.traits[train])
                    ages, labels = model.predict_both(own[test])
                    results.append(
                        [
                            abs(ages - faces.ages[test]).mean(),
                            100 * np.mean(labels == faces.traits[test]),
                        ]
                    )
                row(mode.capitalize() + note, *np.transpose(results))
        errors = [
            abs(np.median(faces.ages[train]) - faces.ages[test]).mean() for train, test in folds
        ]
        commonest = [
            max(np.mean(faces.traits[test] == each) for each in set(faces.traits))
            for _, test in folds
        ]
        row("The median age, and one label", errors, 100 * np.array(commonest))


def groups():
    heading("Two levels, UTKFace", "No groups", "Ten years", "Adaptive", "Adaptive, by gender")
    faces = utkface()
    experiment = faces.experiment(3)
    genders = faces.traits[experiment.scored]
    for name in ("lbp",) if options.quick else TEXTURES:
        vectors, ages = experiment.vectors(texture_features(name, 0), faces.pixels), experiment.ages
        models = [
            age.TwoLevelRegressor(each, "rbf", random_state=0) for each in ("none", 10, "adaptive")
        ]
        split = age.SeparateModels(models[-1], random_state=0)
        by_gender = [
            abs(
                split.fit(vectors[train], ages[train], genders[train]).predict(
                    vectors[test], genders[test]
                )
                - ages[test]
            ).mean()
            for train, test in experiment.folds
        ]
        row(
            f"`{name}`",
            *(fold_errors(each, vectors, ages, experiment.folds) for each in models),
            by_gender,
        )


def regions():
    heading("Trained on UTKFace", "MAE on UTKFace", "MAE on FG-NET, 20 and older")
    faces, adults = utkface(), fgnet().ages >= 20
    pixels, results = np.vstack([faces.pixels, fgnet().pixels[adults]]), {}
    svm = age.TwoLevelRegressor("none", "rbf", random_state=0)
    on_codes = clone(svm).set_params(n_components=None)
    for train, test in faces.folds(3):
        nets = RegionFeatures(epochs=3 if options.quick else 30, random_state=0)
        codes = nets.fit(
            pixels[train], faces.ages[train], faces.traits[train] == "female"
        ).transform(pixels)
        contenders = {
            "Regions, SVM": (codes[:, :176], on_codes),
            "Regions without the top row, SVM": (codes[:, 44:176], on_codes),
            "Regions, combination layer": (codes[:, :176], age.CombinationLayer(random_state=0)),
            "Regions, forest": (codes[:, :176], age.AgeForest(random_state=0)),
            "Regions and global, forest": (codes[:, :187], age.AgeForest(random_state=0)),
            "Regions, global and gender, forest": (codes, age.AgeForest(random_state=0)),
        } | {
            f"`{name}`, SVM": (texture_features(name, 0).fit(pixels[train]).transform(pixels), svm)
            for name in TEXTURES
        }
        for name, (vectors, head) in contenders.items():
            ages = head.fit(vectors[train], faces.ages[train]).predict(vectors)
            errors = abs(ages - np.append(faces.ages, fgnet().ages[adults]))
            results.setdefault(name, []).append(
                [errors[test].mean(), errors[len(faces.ages) :].mean()]
            )
    for name, errors in results.items():
        row(name, *np.transpose(errors))


def routing():
    """Each single feature has a model for each quality, and is told the quality."""
    heading("FG-NET at five JPEG qualities", "MAE")
    faces, results = fgnet(), {}
    copies = [degrade(faces.pixels, "jpeg", level) for level in DEGRADATIONS["jpeg"].levels]
    choices = quality_features(0, **({"n_codes": 16, "soft": False} if options.quick else {}))
    for train, test in faces.folds(3):
        router = age.QualityRouter(list(choices.values()), random_state=0)
        router.fit(faces.pixels[train], faces.ages[train], faces.people[train])
        estimates = {"Routed": [router.predict(copy[test]) for copy in copies]}
        for name, features in choices.items():
            model = make_pipeline(features, age.AgeRegressor(random_state=0))
            estimates[name.capitalize()] = [
                model.fit(copy[train], faces.ages[train]).predict(copy[test]) for copy in copies
            ]
        estimates["The routed model of the best quality alone"] = [
            router.models_[0].predict(copy[test]) for copy in copies
        ]
        for name, own in estimates.items():
            results.setdefault(name, []).append(abs(np.array(own) - faces.ages[test]).mean())
    for name, errors in results.items():
        row(name, errors)


def bif():
    """The settings were chosen on 1,000 mostly young faces of UTKFace."""
    heading("FG-NET, one person left out", "MAE of a person's faces", "MAE of all faces")
    faces = fgnet()
    vectors = BIFFeatures(orientations=12, height=96).fit_transform(faces.pixels)
    vectors = np.linalg.qr(vectors.T, mode="r").T  # the same points, turned into fewer axes
    model = age.AgeRegressor(1000, gamma=0.3, alpha=0.03, random_state=0)
    estimates = cross_val_predict(
        model, vectors, faces.ages, groups=faces.people, cv=LeaveOneGroupOut()
    )
    errors = abs(estimates - faces.ages)
    row("`bif`", [errors[faces.people == each].mean() for each in set(faces.people)], errors)


COMPARISONS = {
    each.__name__: each for each in (encodings, pairs, joint, groups, regions, routing, bif)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds utkface, fgnet and london")
    parser.add_argument("--quick", action="store_true", help="fewer faces and settings")
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=COMPARISONS)
    options = parser.parse_args()
    for name in options.only:
        COMPARISONS[name]()
