"""The unfitted pipeline of each method of `faceage train`."""

from typing import Any

from sklearn.pipeline import Pipeline

from faceage_core import age, pose
from faceage_core.features import RegionFeatures
from faceage_core.features.presets import quality_features, texture_features
from faceage_core.training.settings import Settings

Steps = list[tuple[str, Any]]


_SELECTED = (10, 30, 100)  # numbers of dynamic features to validate


def pipeline(settings: Settings) -> Pipeline:
    return Pipeline(_STEPS.get(settings.method, _texture)(settings))


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value}


def _numbers(text: str, mistake: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise ValueError(mistake) from None


def _codes(settings: Settings) -> dict[str, Any]:
    soft = {"soft": False} if settings.hard else {}
    return _given(n_codes=settings.codes, per_patch=settings.per_patch) | soft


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


def _two_levels(settings: Settings, **more: Any) -> Any:
    regressor = age.TwoLevelRegressor(
        _groups(settings.groups or "adaptive"), random_state=settings.seed
    )
    regressor.set_params(**more | _given(kernel=settings.kernel, n_selected=settings.select))
    return (
        age.SeparateModels(regressor, settings.label, settings.seed)
        if settings.label
        else regressor
    )


def _groups(text: str) -> str | float | list[float]:
    if text in ("adaptive", "none"):
        return text
    advice = "give adaptive, none, a width, or first ages such as 0,13,20"
    numbers = _numbers(text, f"--groups is {text!r}; {advice}")
    return numbers if len(numbers) > 1 else numbers[0]


def _two_level(settings: Settings) -> Steps:
    return [("features", _features(settings)), ("age", _two_levels(settings))]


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


def _dynamics(settings: Settings) -> Steps:
    from faceage_core.features.dynamics import DynamicFeatures

    appearance = None if settings.features == "none" else _features(settings)
    features = DynamicFeatures(
        appearance=appearance, **_given(kind=settings.baseline, until=settings.until)
    )
    selection = _given(n_dynamic=features.n_dynamic, n_selected=features.n_dynamic and _SELECTED)
    return [("features", features), ("age", _two_levels(settings, **selection))]


def _codebook(settings: Settings) -> dict[str, Any]:
    mistake = f"--poses is {settings.poses!r}; give yaws such as -45,0,45"
    poses = settings.poses and _numbers(settings.poses, mistake)
    return _given(n_words=settings.words, poses=poses) | {"random_state": settings.seed}


def _pose(settings: Settings) -> Steps:
    return [("pose", pose.PoseCodebook(**_codebook(settings), **_given(density=settings.density)))]


def _trait(settings: Settings) -> Steps:
    label = _given(label_name=settings.label)
    if settings.baseline and (settings.words or settings.poses):
        raise ValueError("the pixel baseline has no words and no poses")
    return [
        (
            "trait",
            pose.PixelVote(**label)
            if settings.baseline
            else pose.PoseTraits(**label, **_codebook(settings)),
        )
    ]


_STEPS = {
    "joint": _joint,
    "two-level": _two_level,
    "regions": _regions,
    "quality": _quality,
    "dynamics": _dynamics,
    "pose": _pose,
    "trait": _trait,
}
