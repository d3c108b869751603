"""What each method of `faceage train` does."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches
from sklearn.utils.validation import has_fit_parameter

from faceage_core import age
from faceage_core._extras import needs_extra
from faceage_core._progress import Track
from faceage_core.age.second_label import check_labels
from faceage_core.faces.align import FACE_SHAPE
from faceage_core.faces.crops import Framing
from faceage_core.features import RegionFeatures
from faceage_core.features.presets import quality_features, texture_features
from faceage_core.io.images import Pixels
from faceage_core.io.labels import Label
from faceage_core.training.settings import Settings


class Trainer(NamedTuple):
    framing: Framing
    fit: Callable[[Pixels, Sequence[Label], Track], Any]
    trait: str | None = None  # a column that every row must fill
    reads_gender: bool = False  # where the table gives it


def trainer(settings: Settings) -> Trainer:
    """Check what can be checked before any face is read."""
    if settings.method == "net":
        with needs_extra("train", "training a net"):
            from faceage_core.training.fine_tuning import FRAMING, fine_tune
        fit = partial(fine_tune, epochs=settings.epochs or 4, seed=settings.seed)
        return Trainer(FRAMING, fit, reads_gender=True)
    if settings.method == "regions":
        with needs_extra("train", "training region nets"):
            import faceage_core.features.region_training  # noqa: F401
    model = Pipeline(_STEPS.get(settings.method, _texture)(settings))
    trait = getattr(model[-1], "label_name", None)
    return Trainer(
        Framing(FACE_SHAPE), partial(fit_in_steps, model), trait, settings.method == "regions"
    )


def fit_in_steps(model: Pipeline, faces: Any, labels: Sequence[Label], track: Track) -> Pipeline:
    """Do what `model.fit` does, with what each step wants of the table, and show the progress."""
    ages = np.array([label.age for label in labels])
    female = np.array([{"female": 1, "male": 0}.get(row.gender or "", np.nan) for row in labels])
    offers: dict[str, Any] = {
        "labels": [label.trait for label in labels],
        "subjects": [label.person for label in labels],
        "female": female if {0, 1} <= set(female) else None,
        "track": track,
    }
    if name := getattr(model[-1], "label_name", None):
        check_labels(offers["labels"], len(labels), name)
    for index, (name, step) in enumerate(model.steps, start=1):
        wanted = {key: offer for key, offer in offers.items() if has_fit_parameter(step, key)}
        for _ in [step] if "track" in wanted else track([step], f"Fitting {name}"):
            step.fit(faces, ages, **wanted)
        if index < len(model):
            batches = track(list(gen_batches(len(faces), 512)), "Describing faces")
            faces = np.concatenate([step.transform(faces[rows]) for rows in batches])
    return model


Steps = list[tuple[str, Any]]


def _codes(settings: Settings) -> dict[str, Any]:
    given = {"n_codes": settings.codes, "per_patch": settings.per_patch}
    return {name: each for name, each in given.items() if each} | (
        {"soft": False} if settings.hard else {}
    )


def _features(settings: Settings, default: str = "ief") -> Any:
    return texture_features(settings.features or default, settings.seed, **_codes(settings))


def _regressor(settings: Settings) -> age.AgeRegressor:
    return age.AgeRegressor(n_centres=settings.centres or 8000, random_state=settings.seed)


def _texture(settings: Settings) -> Steps:
    return [("features", _features(settings, settings.method)), ("age", _regressor(settings))]


def _joint(settings: Settings) -> Steps:
    if settings.features == "bif":
        raise ValueError("joint needs features on a grid: ief, gef or lbp")
    features, label = _features(settings), settings.label or "expression"
    mode = settings.baseline or "joint"
    regressor = age.JointRegressor(
        features.grid, mode, label_name=label, random_state=settings.seed
    )
    return [("features", features), ("age", regressor)]


def two_level_regressor(settings: Settings, **more: Any) -> Any:
    regressor = age.TwoLevelRegressor(
        _groups(settings.groups or "adaptive"), random_state=settings.seed
    )
    given = {"kernel": settings.kernel, "n_selected": settings.select}
    regressor.set_params(**more | {name: each for name, each in given.items() if each})
    return (
        age.SeparateModels(regressor, settings.label, settings.seed)
        if settings.label
        else regressor
    )


def _groups(text: str) -> str | float | list[float]:
    if text in ("adaptive", "none"):
        return text
    try:
        numbers = [float(each) for each in text.split(",")]
    except ValueError:
        raise ValueError(
            f"--groups is {text!r}; give adaptive, none, a width, or first ages such as 0,13,20"
        ) from None
    return numbers if len(numbers) > 1 else numbers[0]


def _two_level(settings: Settings) -> Steps:
    return [("features", _features(settings)), ("age", two_level_regressor(settings))]


def _regions(settings: Settings) -> Steps:
    features = RegionFeatures(settings.drop, random_state=settings.seed)
    features.epochs = settings.epochs or features.epochs
    heads: dict[str, Any] = {
        "layer": age.CombinationLayer(),
        "svm": age.TwoLevelRegressor("none", "rbf", C=1, n_components=None),
        "forest": age.AgeForest(),
    }
    head = heads[settings.head or "layer"].set_params(random_state=settings.seed)
    return [("features", features), ("age", head)]


def _quality(settings: Settings) -> Steps:
    choices = list(quality_features(settings.seed, **_codes(settings)).values())
    degradation = settings.degradation or "jpeg"
    return [
        (
            "age",
            age.QualityRouter(
                choices, _regressor(settings), degradation, random_state=settings.seed
            ),
        )
    ]


_STEPS = {"joint": _joint, "two-level": _two_level, "regions": _regions, "quality": _quality}
