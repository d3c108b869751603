"""What a model file may hold. These names are the format: a change needs a migration."""

from importlib import import_module
from typing import Any

_GRID = "image_shape_ cell_projection_"

# Each estimator's module and fitted attributes.
ESTIMATORS = {
    kind: (module, attributes.split())
    for kind, module, attributes in [
        ("EncodedFeatures", "features.encoded", f"{_GRID} tree_"),
        ("LBPFeatures", "features.lbp", _GRID),
        ("BIFFeatures", "features.bif", "image_shape_"),
        ("RegionFeatures", "features.regions", "image_shape_ thresholds_ gender_net_ net_"),
        (
            "AgeRegressor",
            "age.regression",
            "n_features_in_ mean_ projection_ centres_ knots_ coef_ intercept_",
        ),
        ("AgeGroupClassifier", "age.groups", "n_features_in_ classes_ coef_ intercept_"),
        (
            "TwoLevelRegressor",
            "age.two_level",
            "n_features_in_ mean_ gains_ projection_ chosen_ columns_ scales_ svm_",
        ),
        ("SeparateModels", "age.separate", "n_features_in_ estimators_ scales_ classifier_"),
        (
            "JointRegressor",
            "age.joint",
            "n_features_in_ classes_ ages_ mean_ projection_ potentials_ objective_",
        ),
        ("CombinationLayer", "age.heads", "n_features_in_ thresholds_ weights_ offsets_"),
        ("AgeForest", "age.heads", "n_features_in_ roots_ columns_ children_ values_"),
        ("PoseCodebook", "pose.codebook", "words_ templates_"),
        ("PoseTraits", "pose.traits", "classes_ poses_ words_ log_frequencies_"),
        ("PixelVote", "pose.traits", "classes_ scale_ svm_"),
        ("DynamicFeatures", "features.dynamics", "appearance_"),
        ("QualityRouter", "age.quality", "image_shape_ levels_ errors_ detector_ models_"),
    ]
}
# Each dataclass's module.
RECORDS = {
    "Candidate": "age.two_level",
    "GroupedSVM": "age.grouped_svm",
    "Potentials": "age.latent_svm",
}


def kind_named(name: str) -> Any:
    """Import only the kinds that a file holds, since some take long to load."""
    module = RECORDS.get(name) or ESTIMATORS[name][0]
    return getattr(import_module(f"faceage_core.{module}"), name)
