"""From video to tracks of faces."""

from faceage_core.video.analysis import FrameFaces, VideoAnalyzer, analyze_video
from faceage_core.video.fusion import Track

__all__ = ["FrameFaces", "Track", "VideoAnalyzer", "analyze_video"]
