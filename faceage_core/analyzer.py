"""From images to faces with ages."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline

from faceage_core.age import load_model
from faceage_core.faces.crops import Crop, Located, crop_batches
from faceage_core.io.images import ImageSource
from faceage_core.models import TEXTURE_MODEL

ModelSource: TypeAlias = Pipeline | str | os.PathLike[str] | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Face:
    """A face's box in the upright image, in pixels, and its apparent age in years."""

    x: float
    y: float
    width: float
    height: float
    age: float


@cache
def _shipped_model() -> Pipeline:
    return load_model(TEXTURE_MODEL)


def age_model(source: ModelSource) -> Pipeline:
    """Return the pipeline itself, the one in a model file, or for None the shipped one."""
    if source is None:
        return _shipped_model()
    model = source if isinstance(source, Pipeline) else load_model(source)
    if not (is_regressor(model) and hasattr(model[0], "image_shape_")):
        raise ValueError(
            "the model must be fitted, start with image features and end in a regressor"
        )
    return model


def analyze(
    image: ImageSource,
    *,
    model: ModelSource = None,
    aligned: bool = False,
    eyes: ArrayLike | None = None,
) -> list[Face]:
    """Estimate the age of the face in an image. Give either `aligned` or `eyes`.

    Parameters
    ----------
    image : a path, a Pillow image, or a grey or RGB array
    model : a fitted pipeline or the path of a model file; by default the shipped texture model
    aligned : the image is one face, cropped like the model's training faces
    eyes : ((x, y), (x, y)) of the eye on the image's left, then of the one on its right
    """
    if aligned == (eyes is not None):
        raise ValueError("say where the face is: give either aligned=True or eyes=((x, y), (x, y))")
    (result,) = analyze_each([(image, eyes)], age_model(model))
    if isinstance(result, ValueError):
        raise ValueError(f"{image}: {result}") if isinstance(image, str | os.PathLike) else result
    return [result]


def analyze_each(images: Iterable[Located], model: Pipeline) -> Iterator[Face | ValueError]:
    """Yield the face of each (image, eyes), or the reason that it has none."""
    for crops in crop_batches(images, model[0].image_shape_):
        faces = [crop.pixels for crop in crops if isinstance(crop, Crop)]
        ages = iter(model.predict(np.stack(faces)).tolist() if faces else ())
        for crop in crops:
            if isinstance(crop, Crop):
                x, y, width, height = crop.box
                yield Face(x=x, y=y, width=width, height=height, age=next(ages))
            else:
                yield crop
