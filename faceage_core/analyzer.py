"""From images to faces with age, gender and pose."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core.age.net import NetModel
from faceage_core.age.storage import Model, load_model
from faceage_core.faces.crops import Crop, Framing, Place, crop_batches
from faceage_core.faces.locate import DetectorSource, Finder, Located
from faceage_core.io.images import ImageSource
from faceage_core.models import AGE_MODELS, MIN_SIZE

ModelSource: TypeAlias = "Model | str | os.PathLike[str] | None"


@dataclass(frozen=True, slots=True, kw_only=True)
class Face:
    """One face. What the model, or the way of finding the face, does not give is None.

    Attributes
    ----------
    x, y, width, height : its box in the upright image, in pixels
    score : from 0 to 1, how sure it is that this is a face
    age, age_low, age_high : apparent age in years, and its 90% interval
    gender, gender_probability : the likelier of the training data's two labels, and its chance
    yaw, pitch, roll : degrees; positive with the nose to the image's right, up, and clockwise
    landmarks : (478, 3) points in pixels, with z away from the camera; see `faces.mesh`
    traits : other labels that the model gives, by name, such as {"expression": "smiling"}
    """

    x: float
    y: float
    width: float
    height: float
    score: float | None = None
    age: float
    age_low: float | None = None
    age_high: float | None = None
    gender: Literal["female", "male"] | None = None
    gender_probability: float | None = None
    yaw: float | None = None
    pitch: float | None = None
    roll: float | None = None
    landmarks: NDArray[np.float32] | None = field(default=None, repr=False, compare=False)
    traits: Mapping[str, str] = field(default_factory=dict, hash=False)


@cache
def _shipped_model(name: str) -> Model:
    return load_model(AGE_MODELS[name])


def age_model(source: ModelSource) -> Model:
    """Return the model itself, a shipped one by its name, or the one in a file."""
    if source is None or (isinstance(source, str) and source in AGE_MODELS):
        return _shipped_model(source or "net")
    if isinstance(source, str) and not os.path.exists(source):
        raise ValueError(
            f"the model {source} is neither a file nor one of: {', '.join(AGE_MODELS)}"
        )
    model = load_model(source) if isinstance(source, str | os.PathLike) else source
    if not isinstance(model, NetModel):
        from sklearn.base import is_regressor

        if not (
            hasattr(model, "steps") and is_regressor(model) and hasattr(model[0], "image_shape_")
        ):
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
    detector: DetectorSource = None,
    min_size: float = MIN_SIZE,
) -> list[Face]:
    """Return the faces in an image, the most prominent first.

    Parameters
    ----------
    image : a path, a Pillow image, or a grey or RGB array
    model : "net" (the default), "texture", a model file, or a loaded or fitted model
    aligned : the image is one cropped face, so nothing is detected
    eyes : ((x, y), (x, y)) of one face's eyes, the image's left first, so nothing is detected
    detector : an ONNX file with YuNet's layout, or a `Detector`, in place of the shipped one
    min_size : the height in pixels of the smallest faces to look for; larger is faster
    """
    place = face_place(aligned, eyes, detector, min_size)
    (result,) = analyze_each([(image, place)], age_model(model))
    if isinstance(result, ValueError):
        raise ValueError(f"{image}: {result}") if isinstance(image, str | os.PathLike) else result
    return result


def face_place(
    aligned: bool, eyes: ArrayLike | None, detector: DetectorSource, min_size: float
) -> Place:
    if aligned + (eyes is not None) + (detector is not None) > 1:
        raise ValueError("give only one of aligned, eyes and detector")
    if eyes is not None:
        return np.asarray(eyes, float)
    return "aligned" if aligned else Finder(detector, min_size)


def framing_of(model: Model) -> Framing:
    return model.framing if isinstance(model, NetModel) else Framing(model[0].image_shape_)


def trait_of(model: Model) -> str | None:
    """Return the name of the label that a pipeline gives beside age."""
    return None if isinstance(model, NetModel) else getattr(model[-1], "label_name", None)


def analyze_each(
    images: Iterable[tuple[ImageSource, Place]], model: Model, most_faces: int | None = None
) -> Iterator[list[Face] | ValueError]:
    """Yield the faces of each image, or why it cannot be used."""
    for batch in crop_batches(images, framing_of(model), most_faces):
        crops = [crop for result in batch if isinstance(result, list) for crop in result]
        estimates = _estimates(model, crops)  # lazy, so a batch with no face runs no model
        for result in batch:
            if isinstance(result, list):
                yield [Face(**_place(crop.face), **next(estimates)) for crop in result]
            else:
                yield result


def _estimates(model: Model, crops: list[Crop]) -> Iterator[dict[str, Any]]:
    faces = np.stack([crop.pixels for crop in crops])
    if not isinstance(model, NetModel):
        if not (trait := trait_of(model)):
            yield from ({"age": age} for age in model.predict(faces).tolist())
            return
        ages, labels = model[-1].predict_both(model[:-1].transform(faces))
        for age, label in zip(ages.tolist(), map(str, labels), strict=True):
            yield {
                "age": age,
                **({"gender": label} if trait == "gender" else {"traits": {trait: label}}),
            }
        return
    for age, low, high, female in np.transpose(model.estimate(faces)).tolist():
        yield {
            "age": age,
            "age_low": low,
            "age_high": high,
            "gender": "female" if female >= 0.5 else "male",
            "gender_probability": max(female, 1 - female),
        }


def _place(face: Located) -> dict[str, Any]:
    x, y, width, height = face.box
    fields = {"x": x, "y": y, "width": width, "height": height, "score": face.score}
    if face.landmarks is None:
        return fields
    yaw, pitch, roll = face.landmarks.angles
    return fields | {"yaw": yaw, "pitch": pitch, "roll": roll, "landmarks": face.landmarks.points}
