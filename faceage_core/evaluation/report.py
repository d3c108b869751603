"""All that `faceage evaluate` measures."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from faceage_core.analyzer import Face
from faceage_core.evaluation.metrics import age_errors
from faceage_core.io.labels import Label


def report(labels: Sequence[Label], faces: Sequence[Face], missed: int) -> dict[str, Any]:
    """Compare each face with its label. Measures that the model or table lacks are left out."""
    ages, estimates = np.array([label.age for label in labels]), np.array([f.age for f in faces])
    measures = {"n": len(faces), "missed": missed} | asdict(age_errors(ages, estimates))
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
