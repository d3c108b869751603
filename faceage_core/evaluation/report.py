"""All that `faceage evaluate` measures."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faceage_core.analyzer import Face
from faceage_core.evaluation.metrics import age_errors
from faceage_core.io.images import Pixels
from faceage_core.io.labels import Label
from faceage_core.pose.smoothing import nearest_pose


def face_report(labels: Sequence[Label], faces: Sequence[Face]) -> dict[str, Any]:
    """Compare each face with its label. Measures that the model or table lacks are left out."""
    ages, estimates = np.array([label.age for label in labels]), np.array([f.age for f in faces])
    measures = age_report(labels, estimates)
    if faces[0].age_low is not None:
        lows, highs = np.array([(face.age_low, face.age_high) for face in faces]).T
        measures["coverage"] = float(np.mean((lows <= ages) & (ages <= highs)))
        measures["width"] = float(np.mean(highs - lows))
    genders = np.array([label.gender or "" for label in labels])
    if faces[0].gender and (known := genders != "").any():
        right = genders == [face.gender for face in faces]
        measures["gender_accuracy"] = float(right[known].mean())
        measures["genders"] = [
            {
                "gender": gender,
                "n": int(own.sum()),
                "accuracy": float(right[own].mean()),
                "mae": float(abs(estimates - ages)[own].mean()),
            }
            for gender in ("female", "male")
            if (own := genders == gender).any()
        ]
    for name in faces[0].traits:
        pairs = [(face.traits[name], row.trait) for face, row in zip(faces, labels, strict=True)]
        if hits := [guess.lower() == truth for guess, truth in pairs if truth]:
            measures |= {"trait": name, "trait_accuracy": float(np.mean(hits))}
    return measures


def age_report(labels: Sequence[Label], estimates: ArrayLike) -> dict[str, Any]:
    return asdict(age_errors([label.age for label in labels], estimates))


def pose_report(model: Any, views: Pixels, labels: Sequence[Label]) -> dict[str, Any]:
    yaws, estimates = np.array([label.yaw for label in labels]), model.predict(views)
    right = nearest_pose(yaws, model.poses) == nearest_pose(estimates, model.poses)
    return {"yaw_mae": float(abs(estimates - yaws).mean()), "pose_accuracy": float(right.mean())}


def trait_report(model: Any, views: Pixels, labels: Sequence[Label]) -> dict[str, Any]:
    """Score each face alone, and all the faces of one person with one trait together."""
    evidence, classes = model.evidence(views), np.char.lower(model.classes_.astype(str))
    totals: dict[tuple[str, str | None], Any] = {}
    for label, own in zip(labels, evidence, strict=True):
        totals[label.person, label.trait] = totals.get((label.person, label.trait), 0) + own
    right = classes[evidence.argmax(axis=1)] == [label.trait for label in labels]
    measures = {"trait": model.label_name, "trait_accuracy": float(right.mean())}
    hits = [classes[total.argmax()] == trait for (_, trait), total in totals.items()]
    return measures | {"people": len(hits), "person_accuracy": float(np.mean(hits))}
