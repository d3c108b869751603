"""scikit-learn transformers from aligned grey faces, (N, H, W), to feature vectors.

The one for expressions is in `features.dynamics`.
"""

from faceage_core.features.bif import BIFFeatures
from faceage_core.features.encoded import EncodedFeatures
from faceage_core.features.lbp import LBPFeatures
from faceage_core.features.regions import RegionFeatures

__all__ = ["BIFFeatures", "EncodedFeatures", "LBPFeatures", "RegionFeatures"]
