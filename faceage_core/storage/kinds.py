"""What a model file may hold. These names are part of the format."""

from importlib import import_module
from typing import Any

# The module of each `Saveable`.
ESTIMATORS = {
    "AgeForest": "age.heads",
    "AgeGroupClassifier": "age.groups",
    "AgeRegressor": "age.regression",
    "BIFFeatures": "features.bif",
    "CombinationLayer": "age.heads",
    "DynamicFeatures": "features.dynamics",
    "EncodedFeatures": "features.encoded",
    "JointRegressor": "age.joint",
    "LBPFeatures": "features.lbp",
    "LinearClassifier": "learners.linear",
    "MedianForest": "learners.forest",
    "PixelVote": "pose.traits",
    "PoseCodebook": "pose.codebook",
    "PoseTraits": "pose.traits",
    "QualityRouter": "age.quality",
    "RegionFeatures": "features.regions",
    "SeparateModels": "age.separate",
    "TwoLevelRegressor": "age.two_level",
}
# The module of each dataclass within their states.
RECORDS = {
    "Candidate": "age.two_level",
    "GroupedSVM": "learners.grouped_svm",
    "Potentials": "age.latent_svm",
}
# A net is a whole model by itself.
NETS = {"NetModel": "age.net", "NetRegressor": "training.net_regressor"}


def kind_named(name: str) -> Any:
    """Return a kind's class. Only the kinds that a file holds are imported, since some are slow."""
    module = (ESTIMATORS | RECORDS | NETS)[name]
    return getattr(import_module(f"faceage_core.{module}"), name)
