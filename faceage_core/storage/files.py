"""Saving and loading models."""

import os
import zipfile
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from faceage_core.io.fingerprints import fingerprint
from faceage_core.io.outputs import AnyPath
from faceage_core.models import AGE_MODELS
from faceage_core.storage.container import read_model_file, write_model_file
from faceage_core.storage.kinds import kind_named

_TRAINED_ON = "trained_on"


def save_model(model: Any, path: AnyPath, trained_on: Iterable[AnyPath] = ()) -> None:
    """Save a model, whole or not at all.

    Parameters
    ----------
    model : NetRegressor or Pipeline
        A fitted net, or a fitted pipeline of this library's estimators. Of a fitted search, such
        as `GridSearchCV`, the best estimator is saved.
    path : path-like
    trained_on : iterable of path-like
        The files that it learned from. The model keeps a checksum of each, by which `evaluate`
        knows them.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(load_model("texture"), f"{folder}/copy.faceage")
    ...     list(load_model(f"{folder}/copy.faceage").named_steps)
    ['features', 'age']
    """
    from faceage_core.learners.wrappers import chosen_estimator
    from faceage_core.storage.codec import describe_pipeline

    model = chosen_estimator(model)
    if isinstance(model, kind_named("NetRegressor")):
        model = model.fitted_net()
    is_net = isinstance(model, kind_named("NetModel"))
    header, arrays = model.describe() if is_net else describe_pipeline(model)
    if fingerprints := sorted(set(map(fingerprint, trained_on))):
        arrays[_TRAINED_ON] = np.array(fingerprints, np.uint64)
    write_model_file(path, header, arrays, compress=not is_net)  # unpacking would slow each start


def load_model(source: AnyPath) -> Any:
    """Load a model. This runs no pickle, and does not depend on scikit-learn's version.

    Parameters
    ----------
    source : path-like, "net" or "texture"
        A file that `save_model` or `faceage train` wrote, or a shipped model's name.

    Returns
    -------
    NetRegressor or Pipeline
        Fitted.

    Examples
    --------
    >>> type(load_model("net")).__name__
    'NetRegressor'
    """
    model = read_model(source)
    is_net = isinstance(model, kind_named("NetModel"))
    return kind_named("NetRegressor").around(model) if is_net else model


def read_model(source: AnyPath) -> Any:
    """Like `load_model`, but give a net as its bare `NetModel`, which needs no scikit-learn."""
    path = model_path(source)
    header, arrays = read_model_file(path)
    try:
        floats = (each for each in arrays.values() if each.dtype in (np.float32, float))
        if not all(np.isfinite(each).all() for each in floats):
            raise ValueError("it holds NaN or infinity")
        if "net" in header:
            return kind_named("NetModel").rebuild(header, arrays)
        from faceage_core.storage.codec import rebuild_pipeline

        return rebuild_pipeline(header, arrays)
    except Exception as error:  # a file can make any step fail in any way
        raise ValueError(f"{path} does not describe a model: {error!r}") from error


@cache
def shipped(name: str) -> Any:
    """Return a shipped model as `read_model` does, read once and shared by all."""
    return read_model(name)


def model_path(source: AnyPath) -> AnyPath:
    """Return the file that a shipped model's name stands for, or any other path as it is."""
    if isinstance(source, str) and source in AGE_MODELS:
        return AGE_MODELS[source]
    if isinstance(source, str) and not os.path.exists(source):
        raise ValueError(
            f"the model {source} is neither a file nor one of: {', '.join(AGE_MODELS)}"
        )
    return source


def training_fingerprints(source: AnyPath) -> set[int]:
    """Return the `fingerprint` of each file that a saved model is known to have learned from."""
    with zipfile.ZipFile(model_path(source)) as archive:
        if (name := f"{_TRAINED_ON}.npy") not in archive.namelist():
            return set()
        with archive.open(name) as member:
            return set(np.load(member, allow_pickle=False).ravel().tolist())
