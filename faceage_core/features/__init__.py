"""scikit-learn transformers from aligned grey faces, (N, H, W), to feature vectors."""

from faceage_core.features.encoded import EncodedFeatures
from faceage_core.features.lbp import LBPFeatures

__all__ = ["EncodedFeatures", "LBPFeatures"]
