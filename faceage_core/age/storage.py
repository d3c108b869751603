"""Saving and loading models."""

import os
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from faceage_core.age.net import NetModel
from faceage_core.storage.container import read_model_file, write_model_file

if TYPE_CHECKING:  # a net needs no scikit-learn, so pipelines import it as they come
    from sklearn.pipeline import Pipeline

Model: TypeAlias = "NetModel | Pipeline"


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Save a net, or a fitted pipeline whose steps are this library's."""
    if isinstance(model, NetModel):
        write_model_file(path, *model.describe(), compress=False)
    else:
        from faceage_core.age.pipeline_storage import describe_pipeline

        write_model_file(path, *describe_pipeline(model))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a model that `save_model` or `faceage train` wrote."""
    header, arrays = read_model_file(path)
    try:
        if not all(
            np.isfinite(each).all() for each in arrays.values() if each.dtype in (np.float32, float)
        ):
            raise ValueError("it holds NaN or infinity")
        if "net" in header:
            return NetModel.rebuild(header, arrays)
        from faceage_core.age.pipeline_storage import rebuild_pipeline

        return rebuild_pipeline(header, arrays)
    except Exception as error:  # a file can make any step fail in any way
        raise ValueError(f"{path} does not describe a model: {error!r}") from error
