"""Head pose and traits over time, after Demirkus, Precup, Clark and Arbel 2012."""

from typing import TYPE_CHECKING

from faceage_core._base.lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.pose.codebook import PoseCodebook
    from faceage_core.pose.smoothing import ANGLES, angle_evidence, smooth_angles
    from faceage_core.pose.traits import PixelVote, PoseTraits

__all__ = ["ANGLES", "PixelVote", "PoseCodebook", "PoseTraits", "angle_evidence", "smooth_angles"]
__getattr__, __dir__ = on_demand(
    __name__,
    {
        ".codebook": ["PoseCodebook"],
        ".smoothing": ["ANGLES", "angle_evidence", "smooth_angles"],
        ".traits": ["PixelVote", "PoseTraits"],
    },
)
