"""Measuring and plotting the errors of age estimates."""

from faceage_core.evaluation.metrics import AgeErrors, BandError, age_errors

__all__ = ["AgeErrors", "BandError", "age_errors"]
