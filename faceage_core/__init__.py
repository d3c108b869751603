"""Compiled kernels for face analysis, and the estimators built on them."""

from typing import TYPE_CHECKING

from faceage_core._base.lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.analyzer import Face, analyze
    from faceage_core.video import VideoAnalyzer, analyze_video

__all__ = ["Face", "VideoAnalyzer", "analyze", "analyze_video"]
__getattr__ = on_demand(
    __name__, {"analyzer": ["Face", "analyze"], "video": ["VideoAnalyzer", "analyze_video"]}
)
