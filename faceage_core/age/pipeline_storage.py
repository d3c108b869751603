"""Between pipelines of this library's estimators and a model file's header and arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from faceage_core.age.groups import AgeGroupClassifier
from faceage_core.age.regression import AgeRegressor
from faceage_core.features import EncodedFeatures, LBPFeatures
from faceage_core.kernels import PCATree

# These names are the file format: changing one needs a new format version and a migration.
_KINDS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "EncodedFeatures": (EncodedFeatures, ("image_shape_", "cell_projection_", "tree_")),
    "LBPFeatures": (LBPFeatures, ("image_shape_", "cell_projection_")),
    "AgeRegressor": (
        AgeRegressor,
        ("n_features_in_", "mean_", "projection_", "centres_", "knots_", "coef_", "intercept_"),
    ),
    "AgeGroupClassifier": (
        AgeGroupClassifier,
        ("n_features_in_", "classes_", "coef_", "intercept_"),
    ),
}


def describe_pipeline(model: Pipeline) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    if not isinstance(model, Pipeline):
        raise ValueError(f"only a Pipeline can be saved; wrap the {type(model).__name__} in one")
    arrays: dict[str, NDArray[Any]] = {}
    steps = [
        {"name": name, **_describe(estimator, str(index), arrays)}
        for index, (name, estimator) in enumerate(model.steps)
    ]
    return {"steps": steps}, arrays


def rebuild_pipeline(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Pipeline:
    return Pipeline([(step["name"], _rebuild(step, arrays)) for step in header["steps"]])


def _describe(estimator: Any, prefix: str, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    kind = type(estimator).__name__
    if kind not in _KINDS or type(estimator) is not _KINDS[kind][0]:
        raise ValueError(f"a model file holds {', '.join(_KINDS)}, but not {kind}")
    if not all(hasattr(estimator, name) for name in _KINDS[kind][1]):
        raise ValueError(f"the {kind} is not fitted")
    settings = estimator.get_params()
    settings.pop("n_jobs", None)  # belongs to the machine
    if isinstance(settings["random_state"], np.random.RandomState):
        settings["random_state"] = None
    state = {name: getattr(estimator, name) for name in _KINDS[kind][1]}
    return {
        "kind": kind,
        "settings": {
            name: _encode(value, f"{prefix}/{name}", arrays) for name, value in settings.items()
        },
        "state": {
            name: _encode(value, f"{prefix}/{name}", arrays) for name, value in state.items()
        },
    }


def _rebuild(step: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Any:
    kind, state = _KINDS[step["kind"]]
    estimator = kind(**{name: _decode(value, arrays) for name, value in step["settings"].items()})
    for name in state:
        setattr(estimator, name, _decode(step["state"][name], arrays))
    return estimator


def _encode(value: Any, key: str, arrays: dict[str, NDArray[Any]]) -> Any:
    """Return the value as JSON, with arrays moved to `arrays`."""
    if isinstance(value, PCATree):
        parts = value.arrays().items()
        return {"tree": {name: _encode(part, f"{key}/{name}", arrays) for name, part in parts}}
    if isinstance(value, np.ndarray):
        arrays[key] = np.array(value.tolist()) if value.dtype == object else value
        return {"array": key}
    return np.asarray(value).tolist()


def _decode(value: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if isinstance(value, dict) and "tree" in value:
        return PCATree(**{name: _decode(part, arrays) for name, part in value["tree"].items()})
    if isinstance(value, dict):
        return arrays[value["array"]]
    return tuple(value) if isinstance(value, list) else value
