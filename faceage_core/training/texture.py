"""The texture methods' settings, chosen on a validation part of UTKFace's training table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from faceage_core.age import AgeRegressor
from faceage_core.features import EncodedFeatures, LBPFeatures
from faceage_core.training import Track

_ENCODINGS: dict[str, dict[str, Any]] = {
    "ief": {"local": "ring", "dog": (0.5, 3.0)},
    "gef": {"local": "gradient", "block": 5},
}
_GRID = (8, 8)
_CELL_COMPONENTS = 32


def texture_pipeline(
    method: str, n_codes: int | None, hard: bool, per_patch: bool, n_centres: int, random_state: int
) -> Pipeline:
    """Return an unfitted "ief", "gef" or "lbp" model."""
    features: EncodedFeatures | LBPFeatures
    if method == "lbp":
        if n_codes is not None or hard or per_patch:
            raise ValueError("lbp learns no codes, so the settings for codes do not apply to it")
        features = LBPFeatures()
    else:
        n_codes = 256 if n_codes is None else n_codes
        features = EncodedFeatures(n_codes=n_codes, soft=not hard, per_patch=per_patch)
        features.set_params(**_ENCODINGS[method])
    kept = min(_CELL_COMPONENTS, n_codes or _CELL_COMPONENTS)
    features.set_params(grid=_GRID, cell_components=kept, random_state=random_state)
    regressor = AgeRegressor(n_centres=n_centres, random_state=random_state)
    return Pipeline([("features", features), ("age", regressor)])


def fit_in_steps(
    model: Pipeline, faces: NDArray[Any], ages: Sequence[float], track: Track
) -> Pipeline:
    """Do what `model.fit` does, and show the steps through `track(steps, description)`."""
    for features in track([model[0]], "Learning codes"):
        features.fit(faces)
    batches = track(list(gen_batches(len(faces), 512)), "Describing faces")
    vectors = np.concatenate([model[0].transform(faces[rows]) for rows in batches])
    for regressor in track([model[1]], "Fitting ages"):
        regressor.fit(vectors, ages)
    return model
