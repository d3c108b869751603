"""Compiled kernels for face analysis, and the estimators built on them."""

from typing import TYPE_CHECKING

from faceage_core._base.lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.analysis.face import Face, Track
    from faceage_core.analysis.photos import analyze, find_faces
    from faceage_core.analysis.summary import summarize
    from faceage_core.analysis.video import VideoAnalyzer, analyze_video
    from faceage_core.batch.frames import analyze_files
    from faceage_core.storage.files import load_model, save_model

__version__ = "0.2.0"
__all__ = [
    "Face",
    "Track",
    "VideoAnalyzer",
    "analyze",
    "analyze_files",
    "analyze_video",
    "find_faces",
    "load_model",
    "save_model",
    "summarize",
]
__getattr__, __dir__ = on_demand(
    __name__,
    {
        ".analysis.face": ["Face", "Track"],
        ".analysis.photos": ["analyze", "find_faces"],
        ".analysis.summary": ["summarize"],
        ".analysis.video": ["VideoAnalyzer", "analyze_video"],
        ".batch.frames": ["analyze_files"],
        ".storage.files": ["load_model", "save_model"],
    },
    submodules=[
        *("age", "cluster", "drawing", "dynamics", "evaluation", "faces", "features", "gaze"),
        *("io", "kernels", "pose"),
    ],
)
