"""Compiled kernels for face analysis, and the age estimators built on them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from faceage_core.analyzer import Face, analyze

__all__ = ["Face", "analyze"]


def __getattr__(name: str) -> Any:
    # On demand, so that importing the kernels does not load scikit-learn and OpenCV.
    if name in __all__:
        from faceage_core import analyzer

        return getattr(analyzer, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
