"""Cross-validating several methods on the same folds, which share no person."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

from faceage_core.age.folds import subject_folds
from faceage_core.analysis.models import Model, describe_model
from faceage_core.datasets.samples import TARGETS, Dataset, Samples
from faceage_core.evaluation.intervals import is_share, mean_with_interval
from faceage_core.evaluation.scores import Scored, score_samples
from faceage_core.io.labels import Label
from faceage_core.training.fitting import fit_model


def labels_to_compare(estimators: Mapping[str, Any], dataset: Dataset) -> list[Label]:
    """Return the rows that all the models can learn from."""
    models = [describe_model(each) for each in estimators.values()]
    jobs = sorted({model.first.job for model in models})
    label_names = sorted({model.label_name for model in models if model.label_name})
    if len(jobs) > 1:
        raise ValueError(f"the methods must do one job, but do these: {', '.join(jobs)}")
    if len(label_names) > 1:
        raise ValueError(f"the methods learn {' and '.join(label_names)}; give one with --label")
    return dataset.labels(jobs[0], label_names[0] if label_names else None)


def compare_models(
    estimators: Mapping[str, Any],
    dataset: Dataset,
    labels: list[Label],
    folds: int = 5,
    seed: int = 0,
) -> list[dict[str, Any]]:
    """Train and score each unfitted model on each fold.

    Returns
    -------
    list of dict
        For each model: its `method`; `n`, the samples; the `measure`'s name and its `mean`, with
        the 95% interval `low` to `high`; its mean in each of the `folds`; the `seconds` of a fit;
        and the `difference` from the best model, with `difference_low` and `difference_high`.
    """
    models = {name: describe_model(estimator) for name, estimator in estimators.items()}
    samples = _common_samples(models, dataset, labels)
    job, rows = next(iter(models.values())).first.job, next(iter(samples.values())).labels
    people = [label.person for label in rows]
    _, strata = np.unique([getattr(label, TARGETS[job]) for label in rows], return_inverse=True)
    splits = subject_folds(strata, people, folds, np.random.RandomState(seed))

    values, results = {}, []
    for name, model in models.items():
        values[name], seconds = np.empty(len(rows)), 0.0
        for train, test in dataset.progress(splits, f"Trying {name}"):
            fresh, start = describe_model(clone(model.estimator)), time.perf_counter()
            fit_model(fresh, samples[name].take(train))
            seconds += (time.perf_counter() - start) / folds
            measure, values[name][test] = _main_measure(
                score_samples(fresh, samples[name].take(test))
            )
        mean, low, high = mean_with_interval(values[name], people, is_share(measure))
        results.append(
            {
                "method": name,
                "n": len(rows),
                "measure": measure,
                "mean": mean,
                "low": low,
                "high": high,
                "folds": [float(values[name][test].mean()) for _, test in splits],
                "seconds": seconds,
            }
        )

    best = (max if is_share(measure) else min)(values.values(), key=np.mean)
    for result, own in zip(results, values.values(), strict=True):
        names = ("difference", "difference_low", "difference_high")
        result |= zip(names, mean_with_interval(own - best, people), strict=True)
    return results


def _common_samples(
    models: Mapping[str, Model], dataset: Dataset, labels: list[Label]
) -> dict[str, Samples]:
    """Read each kind of input once, and keep the rows that give a sample of every kind."""
    read: dict[object, Samples] = {}
    samples = {}
    for name, model in models.items():
        kind = model.first.needs_volume if model.first.job == "dynamics" else model.first.framing
        if kind not in read:
            read[kind] = dataset.samples(labels, model.first)
            labels = read[kind].labels
        samples[name] = read[kind]
    lines = {label.line for label in labels}
    return {
        name: own
        if len(own.labels) == len(labels)
        else own.take([row for row, label in enumerate(own.labels) if label.line in lines])
        for name, own in samples.items()
    }


def _main_measure(scored: list[Scored]) -> tuple[str, list[float]]:
    name = next(iter(scored[0].measures))
    return name, [each.measures[name] for each in scored]
