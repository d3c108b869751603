"""Each texture descriptor with the settings that did best on a part of UTKFace's training table."""

from typing import Any

from faceage_core.features.base import FaceFeatures
from faceage_core.features.bif import BIFFeatures
from faceage_core.features.encoded import EncodedFeatures
from faceage_core.features.lbp import LBPFeatures

TEXTURES = ("ief", "gef", "lbp", "bif")

_ENCODINGS: dict[str, dict[str, Any]] = {
    "ief": {"local": "ring", "dog": (0.5, 3.0)},
    "gef": {"local": "gradient", "block": 5},
}
_GRID = (8, 8)
_CELL_COMPONENTS = 32


def texture_features(name: str, random_state: Any = None, **settings: Any) -> FaceFeatures:
    """Return texture features with the settings of `faceage train`.

    Parameters
    ----------
    name : {"ief", "gef", "lbp", "bif"}
    random_state : int, RandomState or None
    **settings
        These replace the usual ones.

    Returns
    -------
    transformer
        Unfitted.
    """
    if name not in TEXTURES:
        raise ValueError(f"the features must be one of {', '.join(TEXTURES)}, not {name!r}")
    if name == "bif":
        return BIFFeatures(**settings)
    kept = min(_CELL_COMPONENTS, settings.get("n_codes", _CELL_COMPONENTS))
    usual = {"grid": _GRID, "cell_components": kept, "random_state": random_state}
    kind = LBPFeatures if name == "lbp" else EncodedFeatures
    return kind(**usual | _ENCODINGS.get(name, {}) | settings)


def quality_features(random_state: Any = None, **settings: Any) -> dict[str, FaceFeatures]:
    """Return the five that chapter 6 compares: ring samples, and gradients of four widths."""
    return {"rings": texture_features("ief", random_state, **settings)} | {
        f"gradients {sigma:g}": texture_features("gef", random_state, sigma=sigma, **settings)
        for sigma in (0.5, 0.75, 1.0, 1.25)
    }
