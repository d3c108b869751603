"""scikit-learn estimators from feature vectors to age, and the files that hold them."""

from faceage_core.age.groups import AgeGroupClassifier, age_groups
from faceage_core.age.regression import AgeRegressor
from faceage_core.age.storage import load_model, save_model

__all__ = ["AgeGroupClassifier", "AgeRegressor", "age_groups", "load_model", "save_model"]
