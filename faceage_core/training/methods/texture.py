"""The methods that rest on texture features."""

from functools import partial
from typing import Any

from faceage_core.training.methods.base import LABEL, Method, Option, baseline, given, pipeline

TEXTURES = ("ief", "gef", "lbp", "bif")
DEGRADATIONS = ("jpeg", "quantisation", "scaling")

CODES = (
    Option("codes", "Codes to learn, a power of two; 256 by default.", within=(2, 4096)),
    Option("hard", "Give each pixel to one code.", is_flag=True),
    Option("per_patch", "Learn codes for each cell of the grid.", is_flag=True),
)
_CENTRES = Option(
    "centres",
    "Kernel centres, 8,000 by default; fewer give a smaller, less accurate model.",
    within=(1, 20_000),
)
_DEGRADATION = Option("degradation", "To route by; jpeg by default.", DEGRADATIONS)


def features_option(*choices: str) -> Option:
    return Option("features", "The texture features; ief by default.", choices)


def make_features(name: str, seed: int, **codes: Any) -> Any:
    """Return the named features, or None for "none". `codes` are the options in `CODES`."""
    from faceage_core.features.presets import texture_features

    if codes and name not in ("ief", "gef"):
        raise ValueError(
            f"{name} learns no codes, so --{min(codes).replace('_', '-')} does not apply"
        )
    return None if name == "none" else texture_features(name, seed, **_code_settings(**codes))


def _code_settings(
    codes: int | None = None, hard: bool = False, per_patch: bool | None = None
) -> dict[str, Any]:
    return given(n_codes=codes, soft=False if hard else None, per_patch=per_patch)


def _regressor(seed: int, centres: int | None) -> Any:
    from faceage_core.age.regression import AgeRegressor

    return AgeRegressor(random_state=seed, **given(n_centres=centres))


def _plain(name: str, seed: int, centres: int | None = None, **codes: Any) -> Any:
    return pipeline(features=make_features(name, seed, **codes), age=_regressor(seed, centres))


def _joint(
    seed: int,
    features: str = "ief",
    label: str = "expression",
    baseline: str = "joint",
    **codes: Any,
) -> Any:
    from faceage_core.age.joint import JointRegressor

    cells = make_features(features, seed, **codes)
    regressor = JointRegressor(cells.grid, baseline, label_name=label.lower(), random_state=seed)
    return pipeline(features=cells, age=regressor)


def _quality(seed: int, degradation: str = "jpeg", centres: int | None = None, **codes: Any) -> Any:
    from faceage_core.age.quality import QualityRouter
    from faceage_core.features.presets import quality_features

    choices = list(quality_features(seed, **_code_settings(**codes)).values())
    return pipeline(
        age=QualityRouter(choices, _regressor(seed, centres), degradation, random_state=seed)
    )


IEF = Method("ief", "learned codes of intensity", partial(_plain, "ief"), (*CODES, _CENTRES))
GEF = Method("gef", "learned codes of gradients", partial(_plain, "gef"), (*CODES, _CENTRES))
LBP = Method("lbp", "local binary patterns", partial(_plain, "lbp"), (_CENTRES,))
BIF = Method("bif", "biologically inspired features", partial(_plain, "bif"), (_CENTRES,))
JOINT = Method(
    "joint",
    "age and a second label together, by a latent SVM",
    _joint,
    (features_option("ief", "gef", "lbp"), LABEL, baseline("independent", "pairs"), *CODES),
)
QUALITY = Method(
    "quality",
    "the features that suit each face's image quality",
    _quality,
    (_DEGRADATION, *CODES, _CENTRES),
)
