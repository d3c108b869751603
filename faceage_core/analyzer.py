"""From images to faces with age, gender and pose."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core.age.net import NetModel
from faceage_core.age.storage import Model, load_model
from faceage_core.faces.crops import Crop, Framing, Place, crop_batches
from faceage_core.faces.locate import DetectorSource, Finder, Located
from faceage_core.io.images import ImageSource
from faceage_core.models import AGE_MODELS, MIN_SIZE
from faceage_core.pose.smoothing import likeliest_angles

if TYPE_CHECKING:
    from faceage_core.pose.codebook import PoseCodebook
    from faceage_core.pose.traits import TraitModel

ModelSource: TypeAlias = "Model | str | os.PathLike[str] | None"

_PLACES = {"pose": "--pose", "trait": "--trait", "dynamics": "`faceage dynamics`"}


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
    track : in a video, the number of the face's track
    hidden : in a video, it was not seen in this frame; its box and pose come from those around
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
    track: int | None = None
    hidden: bool = False


@cache
def _shipped_model(name: str) -> Model:
    return load_model(AGE_MODELS[name])


def any_model(source: ModelSource) -> Any:
    """Return the model itself, a shipped one by its name, or the one in a file."""
    if source is None or (isinstance(source, str) and source in AGE_MODELS):
        return _shipped_model(source or "net")
    if isinstance(source, str) and not os.path.exists(source):
        raise ValueError(
            f"the model {source} is neither a file nor one of: {', '.join(AGE_MODELS)}"
        )
    return load_model(source) if isinstance(source, str | os.PathLike) else source


def model_job(model: Any) -> str:
    """Return "age" for a model of still faces, or "pose", "trait" or "dynamics"."""
    first = model[0] if hasattr(model, "steps") else model
    marks = {"densities": "pose", "evidence": "trait", "needs_volume": "dynamics"}
    return next((job for mark, job in marks.items() if hasattr(first, mark)), "age")


def age_model(source: ModelSource) -> Model:
    if not isinstance(model := any_model(source), NetModel):
        from sklearn.base import is_regressor

        if (job := model_job(model)) != "age":
            raise ValueError(f"this is a {job} model, for " + _PLACES[job])
        if not (
            hasattr(model, "steps") and is_regressor(model) and hasattr(model[0], "image_shape_")
        ):
            raise ValueError(
                "the model must be fitted, start with image features and end in a regressor"
            )
    return model


class Readers(NamedTuple):
    """Models that read more from a face than the age model does."""

    pose: "PoseCodebook | None" = None
    trait: "TraitModel | None" = None


def readers(pose: ModelSource, trait: ModelSource) -> Readers:
    return Readers(_reader(pose, "pose"), _reader(trait, "trait"))


def _reader(source: ModelSource, job: str) -> Any:
    if source is None:
        return None
    if model_job(model := any_model(source)) != job:
        raise ValueError(f"the {job} model must come from `faceage train --method {job}`")
    return model[-1] if hasattr(model, "steps") else model


def analyze(
    image: ImageSource,
    *,
    model: ModelSource = None,
    pose: ModelSource = None,
    trait: ModelSource = None,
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
    pose, trait : a model, or its file, that gives the yaw in place of the landmarks, or a trait
    aligned : the image is one cropped face, so nothing is detected
    eyes : ((x, y), (x, y)) of one face's eyes, the image's left first, so nothing is detected
    detector : an ONNX file with YuNet's layout, or a `Detector`, in place of the shipped one
    min_size : the height in pixels of the smallest faces to look for; larger is faster
    """
    place = face_place(aligned, eyes, detector, min_size)
    (result,) = analyze_each([(image, place)], age_model(model), more=readers(pose, trait))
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
    images: Iterable[tuple[ImageSource, Place]],
    model: Model,
    most_faces: int | None = None,
    more: Readers = Readers(),  # noqa: B008
) -> Iterator[list[Face] | ValueError]:
    """Yield the faces of each image, or why it cannot be used."""
    for batch in crop_batches(images, framing_of(model), most_faces, any(more)):
        crops = [crop for result in batch if isinstance(result, list) for crop in result]
        faces = iter(faces_of_crops(model, crops))
        for result in batch:
            if isinstance(result, list):
                yield [_read_further(next(faces), crop, more) for crop in result]
            else:
                yield result


def faces_of_crops(model: Model, crops: list[Crop]) -> list[Face]:
    estimates = _estimates(model, np.stack([crop.pixels for crop in crops])) if crops else []
    return [Face(**_place(crop.face), **own) for crop, own in zip(crops, estimates, strict=True)]


def label_fields(female: float | None, labels: Mapping[str, str]) -> dict[str, Any]:
    """Return a face's fields for the chance of female, and for labels, which may override that."""
    traits = {name: label for name, label in labels.items() if name != "gender"}
    if "gender" in labels or female is None:
        return {"gender": labels.get("gender"), "gender_probability": None, "traits": traits}
    gender = "female" if female >= 0.5 else "male"
    return {"gender": gender, "gender_probability": max(female, 1 - female), "traits": traits}


def _estimates(model: Model, faces: NDArray[Any]) -> list[dict[str, Any]]:
    if isinstance(model, NetModel):
        return [
            {"age": age, "age_low": low, "age_high": high, **label_fields(female, {})}
            for age, low, high, female in np.transpose(model.estimate(faces)).tolist()
        ]
    if not (trait := trait_of(model)):
        return [{"age": age} for age in model.predict(faces).tolist()]
    ages, labels = model[-1].predict_both(model[:-1].transform(faces))
    pairs = zip(ages.tolist(), map(str, labels), strict=True)
    return [{"age": age, **label_fields(None, {trait: label})} for age, label in pairs]


def _read_further(face: Face, crop: Crop, more: Readers) -> Face:
    if crop.view is None:
        return face
    views, densities = crop.view[None], None
    if more.pose:
        densities = more.pose.densities(views)
        face = replace(face, yaw=float(likeliest_angles(densities)[0]))
    if more.trait:
        name, label = more.trait.label_name, str(more.trait.predict(views, densities)[0])
        fields = label_fields(None, {**face.traits, name: label})
        face = replace(face, **fields if name == "gender" else {"traits": fields["traits"]})
    return face


def _place(face: Located) -> dict[str, Any]:
    x, y, width, height = face.box
    fields = {"x": x, "y": y, "width": width, "height": height, "score": face.score}
    if face.landmarks is None:
        return fields
    yaw, pitch, roll = face.landmarks.angles
    return fields | {"yaw": yaw, "pitch": pitch, "roll": roll, "landmarks": face.landmarks.points}
