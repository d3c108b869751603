"""scikit-learn transformers from aligned grey faces, (N, H, W), to feature vectors.

The one for expressions is in `features.dynamics`.
"""

from typing import TYPE_CHECKING

from faceage_core._base.lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.features.bif import BIFFeatures
    from faceage_core.features.encoded import EncodedFeatures
    from faceage_core.features.lbp import LBPFeatures
    from faceage_core.features.regions import RegionFeatures

__all__ = ["BIFFeatures", "EncodedFeatures", "LBPFeatures", "RegionFeatures"]
__getattr__, __dir__ = on_demand(
    __name__,
    {
        ".bif": ["BIFFeatures"],
        ".encoded": ["EncodedFeatures"],
        ".lbp": ["LBPFeatures"],
        ".regions": ["RegionFeatures"],
    },
    submodules=["dynamics", "piecewise", "presets"],
)
