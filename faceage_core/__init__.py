"""Compiled kernels for face analysis, and the estimators built on them."""

from typing import TYPE_CHECKING

from faceage_core._lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.analyzer import Face, analyze

__all__ = ["Face", "analyze"]
__getattr__ = on_demand(__name__, {"analyzer": __all__})
