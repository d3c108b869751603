"""From faces or their feature vectors to age, and the files that hold such models."""

from typing import TYPE_CHECKING

from faceage_core._lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.age.groups import AgeGroupClassifier, age_groups
    from faceage_core.age.net import NetModel
    from faceage_core.age.regression import AgeRegressor
    from faceage_core.age.storage import load_model, save_model

__all__ = [
    "AgeGroupClassifier",
    "AgeRegressor",
    "NetModel",
    "age_groups",
    "load_model",
    "save_model",
]
__getattr__ = on_demand(
    __name__,
    {
        "groups": ["AgeGroupClassifier", "age_groups"],
        "net": ["NetModel"],
        "regression": ["AgeRegressor"],
        "storage": ["load_model", "save_model"],
    },
)
