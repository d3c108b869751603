"""From a clip of a smile to the movement of the face's surface: chapter 4 of Alnajar 2016."""

from faceage_core.dynamics.expression import Expression, NoExpression
from faceage_core.dynamics.measures import feature_names
from faceage_core.dynamics.phases import Phases, find_phases
from faceage_core.dynamics.scan import Stretch, scan_recording
from faceage_core.dynamics.sources import (
    expression_from_frames,
    expression_from_landmarks,
    read_expression,
)

__all__ = [
    "Expression",
    "NoExpression",
    "Phases",
    "Stretch",
    "expression_from_frames",
    "expression_from_landmarks",
    "feature_names",
    "find_phases",
    "read_expression",
    "scan_recording",
]
