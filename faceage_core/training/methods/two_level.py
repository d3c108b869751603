"""The methods that find the age group first, and then the age within it."""

from typing import Any

from faceage_core.training.methods.base import (
    LABEL,
    Method,
    Option,
    baseline,
    given,
    numbers,
    pipeline,
)
from faceage_core.training.methods.texture import CODES, TEXTURES, features_option, make_features

_SELECTED = (10, 30, 100)  # numbers of dynamic features to validate
_OPTIONS = (
    LABEL,
    Option("groups", "Age groups: adaptive (default), none, a width, or first ages as 0,13,20."),
    Option(
        "kernel",
        "Of the SVMs; by default the best in validation.",
        ("linear", "poly2", "poly3", "rbf"),
    ),
    Option("select", "Keep this many features, by mRMR.", within=(1, None)),
    *CODES,
)
_UNTIL = Option("until", "The last phase of the smile to use.", ("onset", "apex", "offset"))


def _two_level(seed: int, features: str = "ief", **options: Any) -> Any:
    texture = make_features(features, seed, **_take_codes(options))
    return pipeline(features=texture, age=_regressor(seed, **options))


def _dynamics(
    seed: int,
    features: str = "ief",
    baseline: str = "deformation",
    until: str = "offset",
    **options: Any,
) -> Any:
    from faceage_core.features.dynamics import DynamicFeatures

    dynamics = DynamicFeatures(
        baseline, until, make_features(features, seed, **_take_codes(options))
    )
    if dynamics.n_dynamic:
        options.setdefault("select", _SELECTED)
    return pipeline(features=dynamics, age=_regressor(seed, dynamics.n_dynamic, **options))


def _take_codes(options: dict[str, Any]) -> dict[str, Any]:
    return {each.name: options.pop(each.name) for each in CODES if each.name in options}


def _regressor(
    seed: int,
    n_dynamic: int = 0,
    label: str | None = None,
    groups: str = "adaptive",
    kernel: str | None = None,
    select: int | tuple[int, ...] | None = None,
) -> Any:
    from faceage_core.age.separate import SeparateModels
    from faceage_core.age.two_level import TwoLevelRegressor

    regressor = TwoLevelRegressor(
        _groups(groups),
        n_dynamic=n_dynamic,
        n_selected=select,
        random_state=seed,
        **given(kernel=kernel),
    )
    return SeparateModels(regressor, label.lower(), seed) if label else regressor


def _groups(text: str) -> str | float | list[float]:
    if text in ("adaptive", "none"):
        return text
    advice = "give adaptive, none, a width, or first ages such as 0,13,20"
    values = numbers(text, f"--groups is {text!r}; {advice}")
    return values if len(values) > 1 else values[0]


TWO_LEVEL = Method(
    "two-level",
    "first the age group, then the age within it",
    _two_level,
    (features_option(*TEXTURES), *_OPTIONS),
)
DYNAMICS = Method(
    "dynamics",
    "how the face moves in a smile, with its appearance; paths are clips",
    _dynamics,
    (
        features_option(*TEXTURES, "none"),
        baseline("displacement", "lbp-top", "vlbp"),
        _UNTIL,
        *_OPTIONS,
    ),
)
