"""Fitting any model to samples, with all that its steps want of their rows."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from faceage_core._base.progress import Progress, no_progress
from faceage_core.analysis.models import Model
from faceage_core.datasets.samples import TARGETS, Samples
from faceage_core.learners.classes import check_labels

_FEMALE = {"female": 1.0, "male": 0.0, None: np.nan}


def fit_model(model: Model, samples: Samples, progress: Progress = no_progress) -> None:
    """Fit the model in place."""
    labels, target = samples.labels, TARGETS[model.first.job]
    targets = np.array([getattr(label, target) for label in labels])
    if target == "age" and len(set(targets)) < 2:
        raise ValueError("training needs faces of at least two different ages")
    offers: dict[str, Any] = {
        "labels": [label.trait for label in labels],
        "subjects": [label.person for label in labels],
        "yaws": [label.yaw for label in labels],
        "progress": progress,
    }
    female = np.array([_FEMALE[label.gender] for label in labels])
    if {0, 1} <= set(female):
        offers["female"] = female
    if model.label_name:  # before the slow first steps
        check_labels(offers["labels"], len(labels), model.label_name)

    estimator = model.estimator
    is_pipeline = isinstance(estimator, Pipeline)
    steps = (
        [(f"{name}__", step) for name, step in estimator.steps]
        if is_pipeline
        else [("", estimator)]
    )
    wanted = {
        prefix + name: offer
        for prefix, step in steps
        for name, offer in offers.items()
        if has_fit_parameter(step, name)
    }
    shows_progress = any(name.endswith("progress") for name in wanted)
    for _ in [estimator] if shows_progress else progress([estimator], "Fitting"):
        estimator.fit(samples.inputs, targets, **wanted)
