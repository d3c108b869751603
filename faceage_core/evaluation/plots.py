"""Pictures of an evaluation."""

from faceage_core.plotting.ages import plot_age_errors

__all__ = ["plot_age_errors"]
