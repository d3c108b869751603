"""Between pipelines of this library's estimators and a model file's header and arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from faceage_core.age.inspection import try_out
from faceage_core.age.kinds import ESTIMATORS, RECORDS, kind_named
from faceage_core.kernels import PCATree
from faceage_core.nets.graph import Net

Arrays = dict[str, NDArray[Any]]


def describe_pipeline(model: Pipeline) -> tuple[dict[str, Any], Arrays]:
    if not isinstance(model, Pipeline):
        raise ValueError(f"only a Pipeline can be saved; wrap the {type(model).__name__} in one")
    arrays: Arrays = {}
    return _steps(model, "", arrays), arrays


def rebuild_pipeline(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Pipeline:
    model = Pipeline([(step["name"], _rebuild(step, arrays)) for step in header["steps"]])
    try_out(model)
    return model


def _steps(model: Pipeline, prefix: str, arrays: Arrays) -> dict[str, Any]:
    steps = enumerate(model.steps)
    return {
        "steps": [
            {"name": name, **_describe(estimator, f"{prefix}{index}", arrays, is_fitted=True)}
            for index, (name, estimator) in steps
        ]
    }


def _describe(estimator: Any, key: str, arrays: Arrays, is_fitted: bool) -> dict[str, Any]:
    kind = type(estimator).__name__
    if kind not in ESTIMATORS or type(estimator) is not kind_named(kind):
        raise ValueError(f"a model file holds {', '.join(ESTIMATORS)}, but not {kind}")
    settings = estimator.get_params(deep=False)
    settings.pop("n_jobs", None)  # belongs to the machine
    if isinstance(settings.get("random_state"), np.random.RandomState):
        settings["random_state"] = None
    description = {"kind": kind, "settings": _encode_each(settings, key, arrays, False)}
    if not is_fitted:
        return description
    _, names = ESTIMATORS[kind]
    if not all(hasattr(estimator, name) for name in names):
        raise ValueError(f"the {kind} is not fitted")
    state = {name: getattr(estimator, name) for name in names}
    return description | {"state": _encode_each(state, key, arrays, True)}


def _rebuild(step: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Any:
    _, names = ESTIMATORS[step["kind"]]
    estimator = kind_named(step["kind"])(**_decode_each(step["settings"], arrays))
    for name in names if "state" in step else ():
        setattr(estimator, name, _decode(step["state"][name], arrays))
    if "state" in step and not hasattr(
        estimator, "image_shape_"
    ):  # a pipeline tries its first step
        try_out(estimator)
    return estimator


def _encode_each(values: Mapping[Any, Any], key: str, arrays: Arrays, is_fitted: bool) -> Any:
    return {
        name: _encode(each, f"{key}/{name}", arrays, is_fitted) for name, each in values.items()
    }


def _decode_each(values: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    return {name: _decode(value, arrays) for name, value in values.items()}


def _encode(value: Any, key: str, arrays: Arrays, is_fitted: bool) -> Any:
    """Return the value as JSON, with arrays moved to `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[key] = np.array(value.tolist()) if value.dtype == object else value
        return {"array": key}
    if isinstance(value, PCATree):
        return {"tree": _encode_each(value.arrays(), key, arrays, is_fitted)}
    if isinstance(value, Net):
        return {"net": _encode_each(value.arrays(), key, arrays, is_fitted)}
    if isinstance(value, Pipeline) and is_fitted:
        return _steps(value, f"{key}/", arrays)
    if isinstance(value, BaseEstimator):
        return _describe(value, key, arrays, is_fitted)
    if (record := type(value).__name__) in RECORDS:
        return {"record": record, "fields": _encode_each(vars(value), key, arrays, is_fitted)}
    if isinstance(value, list | tuple | range):
        return list(_encode_each(dict(enumerate(value)), key, arrays, is_fitted).values())
    return np.asarray(value).tolist()


def _decode(value: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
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
        case dict():
            return _rebuild(value, arrays)
        case list():
            return tuple(_decode(each, arrays) for each in value)
    return value
