"""Between pipelines of `Saveable` estimators and a model file's header and arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from faceage_core.kernels import PCATree
from faceage_core.learners.wrappers import chosen_estimator
from faceage_core.nets.graph import Net
from faceage_core.storage.kinds import ESTIMATORS, RECORDS, kind_named

Arrays = dict[str, NDArray[Any]]


def describe_pipeline(model: Any) -> tuple[dict[str, Any], Arrays]:
    """Return the header and the arrays of a fitted pipeline."""
    if not isinstance(model, Pipeline):
        raise ValueError(f"only a Pipeline can be saved; wrap the {type(model).__name__} in one")
    encoder = _Encoder()
    return encoder.pipeline(model, ""), encoder.arrays


def rebuild_pipeline(header: Mapping[str, Any], arrays: Arrays) -> Pipeline:
    """Undo `describe_pipeline`, and try the model out, so that a faulty file fails at once."""
    steps = header["steps"]
    model = Pipeline([(step["name"], _rebuild(step, arrays)) for step in steps])
    for _, estimator in model.steps[1:]:
        estimator.check_state()
    _try_out(model, model[0])
    for step, (_, estimator) in zip(steps, model.steps, strict=True):
        _restore_names(estimator, step)
    if any("feature_names" in step for step in steps[1:]):
        model.set_output(transform="pandas")  # which is how the later steps learned those names
        _try_out(model, model[0])
    return model


class _Encoder:
    """Turns values into JSON, and moves their arrays to `arrays`, each under its own key."""

    def __init__(self) -> None:
        self.arrays: Arrays = {}

    def pipeline(self, model: Pipeline, prefix: str) -> dict[str, Any]:
        steps = [
            {"name": name, **self.estimator(chosen_estimator(step), f"{prefix}{index}", True)}
            for index, (name, step) in enumerate(model.steps)
        ]
        return {"steps": steps}

    def estimator(self, estimator: Any, key: str, is_fitted: bool) -> dict[str, Any]:
        kind = type(estimator).__name__
        if kind not in ESTIMATORS or type(estimator) is not kind_named(kind):
            raise ValueError(f"a model file holds {', '.join(ESTIMATORS)}, but not {kind}")
        settings = estimator.get_params(deep=False)
        settings.pop("n_jobs", None)  # belongs to the machine
        if isinstance(settings.get("random_state"), np.random.RandomState):
            settings["random_state"] = None
        description = {"kind": kind, "settings": self.each(settings, key, False)}
        if not is_fitted:
            return description

        fitted = vars(estimator)
        if not fitted.keys() >= set(estimator.state):
            raise ValueError(f"the {kind} is not fitted")
        state = {name: fitted[name] for name in estimator.state}
        description["state"] = self.each(state, key, True)
        if "feature_names_in_" in fitted:
            description["feature_names"] = estimator.feature_names_in_.tolist()
        return description

    def each(self, values: Mapping[Any, Any], key: str, is_fitted: bool) -> dict[Any, Any]:
        return {name: self.value(each, f"{key}/{name}", is_fitted) for name, each in values.items()}

    def value(self, value: Any, key: str, is_fitted: bool) -> Any:
        if isinstance(value, np.ndarray):
            self.arrays[key] = np.array(value.tolist()) if value.dtype == object else value
            return {"array": key}
        if isinstance(value, PCATree):
            return {"tree": self.each(value.arrays(), key, is_fitted)}
        if isinstance(value, Net):
            return {"net": self.each(value.arrays(), key, is_fitted)}
        if isinstance(value, Pipeline) and is_fitted:
            return self.pipeline(value, f"{key}/")
        if isinstance(value, BaseEstimator):
            return self.estimator(value, key, is_fitted)
        if (record := type(value).__name__) in RECORDS:
            return {"record": record, "fields": self.each(vars(value), key, is_fitted)}
        if isinstance(value, list | tuple | range):
            return list(self.each(dict(enumerate(value)), key, is_fitted).values())
        return np.asarray(value).tolist()


def _decode(value: Any, arrays: Arrays) -> Any:
    match value:
        case {"array": key}:
            return arrays[key]
        case {"tree": parts}:
            return PCATree(**_decode_each(parts, arrays))
        case {"net": parts}:
            return Net.from_arrays(_decode_each(parts, arrays))
        case {"steps": _}:
            return rebuild_pipeline(value, arrays)
        case {"record": record, "fields": fields} if record in RECORDS:
            return kind_named(record)(**_decode_each(fields, arrays))
        case {"state": _}:
            estimator = _rebuild(value, arrays)
            _try_out(estimator, estimator)
            _restore_names(estimator, value)
            return estimator
        case dict():
            return _rebuild(value, arrays)
        case list():
            return tuple(_decode(each, arrays) for each in value)
    return value


def _decode_each(values: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    return {name: _decode(value, arrays) for name, value in values.items()}


def _rebuild(description: Mapping[str, Any], arrays: Arrays) -> Any:
    if description["kind"] not in ESTIMATORS:
        raise ValueError(f"it holds an unknown kind, {description['kind']}")
    estimator = kind_named(description["kind"])(**_decode_each(description["settings"], arrays))
    if "state" in description:
        state = {**estimator.state_defaults, **_decode_each(description["state"], arrays)}
        for name in estimator.state:
            setattr(estimator, name, state[name])
    return estimator


def _restore_names(estimator: Any, description: Mapping[str, Any]) -> None:
    if "feature_names" in description:
        estimator.feature_names_in_ = np.array(description["feature_names"], str).astype(object)
        if estimator.feature_names_in_.shape != (estimator.n_features_in_,):
            raise ValueError("its features' names do not match its features")


def _try_out(model: Any, first_step: Any) -> None:
    """Run a fitted estimator or pipeline on one made-up sample. Raise whatever that raises."""
    first_step.check_state()
    if (sample := first_step.trial_sample()) is None:
        return
    last_step = model[-1] if isinstance(model, Pipeline) else model
    with np.errstate(all="ignore"):
        if isinstance(last_step, TransformerMixin):
            model.transform(sample)
        elif np.shape(model.predict(sample)) != (1,):
            raise ValueError("it does not give one answer for one sample")
