"""Expressions to feature vectors."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from faceage_core import kernels
from faceage_core.dynamics import Expression, Phases, feature_names
from faceage_core.dynamics.measures import SIGNALS

VOLUME_KERNELS: dict[str, Any] = {"lbp-top": kernels.lbp_top, "vlbp": kernels.vlbp}


class DynamicFeatures(TransformerMixin, BaseEstimator):
    """Describe each `dynamics.Expression` by its dynamics, and then by its neutral face.

    Parameters
    ----------
    kind : "deformation", or a baseline: "displacement", "lbp-top" or "vlbp"
    until : the last phase to use: "onset", "apex" or "offset"
    appearance : an unfitted transformer of faces, or None for dynamics alone
    """

    def __init__(
        self, kind: str = "deformation", until: str = "offset", appearance: Any = None
    ) -> None:
        self.kind = kind
        self.until = until
        self.appearance = appearance

    @property
    def n_dynamic(self) -> int:
        """The leading columns for `TwoLevelRegressor` to select among; histograms need a PCA."""
        return len(feature_names(self.kind)) * self._phases() // 3 if self.kind in SIGNALS else 0

    @property
    def needs_volume(self) -> bool:
        return self.kind in VOLUME_KERNELS

    def fit(self, X: Sequence[Expression], y: Any = None) -> Self:
        """Fit the appearance features."""
        if self.kind not in (kinds := [*SIGNALS, *VOLUME_KERNELS]):
            raise ValueError(f"kind must be one of {', '.join(kinds)}, not {self.kind!r}")
        self._phases()
        self.appearance_ = self.appearance and clone(self.appearance).fit(_neutral_faces(X), y)
        return self

    def transform(self, X: Sequence[Expression]) -> NDArray[np.float32]:
        """Return a row of float32 features for each expression."""
        check_is_fitted(self, "appearance_")
        rows = np.array([self._describe(expression) for expression in X], np.float32)
        return (
            np.hstack([rows, self.appearance_.transform(_neutral_faces(X))])
            if self.appearance_
            else rows
        )

    def _phases(self) -> int:
        if self.until not in Phases._fields:
            raise ValueError(
                f"until must be one of {', '.join(Phases._fields)}, not {self.until!r}"
            )
        return 1 + Phases._fields.index(self.until)

    def _describe(self, expression: Expression) -> Any:
        if not self.needs_volume:
            return list(expression.features(self.kind).values())[: self.n_dynamic]
        if expression.volume is None:
            raise ValueError(
                f"{self.kind} needs an expression that was read from video with volume=True"
            )
        counts = VOLUME_KERNELS[self.kind](
            expression.volume[: len(expression.volume) * self._phases() // 3]
        )
        return np.sqrt(counts / counts.sum(axis=-1, keepdims=True)).ravel()


def _neutral_faces(expressions: Sequence[Expression]) -> NDArray[np.uint8]:
    if any(each.neutral is None for each in expressions):
        raise ValueError("landmark tables show no appearance; use videos, or dynamics alone")
    return np.array([each.neutral for each in expressions])
