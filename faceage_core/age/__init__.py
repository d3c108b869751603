"""From faces or their feature vectors to age, and the files that hold such models."""

from typing import TYPE_CHECKING

from faceage_core._base.lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.age.groups import AgeGroupClassifier, adaptive_starts, age_groups
    from faceage_core.age.heads import AgeForest, CombinationLayer
    from faceage_core.age.joint import JointRegressor
    from faceage_core.age.quality import QualityRouter
    from faceage_core.age.regression import AgeRegressor
    from faceage_core.age.selection import mrmr
    from faceage_core.age.separate import SeparateModels
    from faceage_core.age.two_level import TwoLevelRegressor
    from faceage_core.storage.files import load_model, save_model
    from faceage_core.training.net_regressor import NetRegressor

__all__ = [
    "AgeForest",
    "AgeGroupClassifier",
    "AgeRegressor",
    "CombinationLayer",
    "JointRegressor",
    "NetRegressor",
    "QualityRouter",
    "SeparateModels",
    "TwoLevelRegressor",
    "adaptive_starts",
    "age_groups",
    "load_model",
    "mrmr",
    "save_model",
]
__getattr__, __dir__ = on_demand(
    __name__,
    {
        ".groups": ["AgeGroupClassifier", "adaptive_starts", "age_groups"],
        ".heads": ["AgeForest", "CombinationLayer"],
        ".joint": ["JointRegressor"],
        "..training.net_regressor": ["NetRegressor"],
        ".quality": ["QualityRouter"],
        ".regression": ["AgeRegressor"],
        ".selection": ["mrmr"],
        ".separate": ["SeparateModels"],
        "..storage.files": ["load_model", "save_model"],
        ".two_level": ["TwoLevelRegressor"],
    },
)
