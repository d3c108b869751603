"""Measuring the errors of models."""

from typing import TYPE_CHECKING

from faceage_core._base.lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.evaluation.metrics import AgeErrors, BandError, age_errors

__all__ = ["AgeErrors", "BandError", "age_errors"]
__getattr__, __dir__ = on_demand(
    __name__, {".metrics": ["AgeErrors", "BandError", "age_errors"]}, submodules=["plots"]
)
