"""From photos to aligned faces."""

from typing import TYPE_CHECKING

from faceage_core._base.lazy import on_demand

if TYPE_CHECKING:
    from faceage_core.datasets.faces import load_faces, load_heads, load_views
    from faceage_core.faces.align import FACE_SHAPE, align_face

__all__ = ["FACE_SHAPE", "align_face", "load_faces", "load_heads", "load_views"]
__getattr__, __dir__ = on_demand(
    __name__,
    {
        ".align": ["FACE_SHAPE", "align_face"],
        "..datasets.faces": ["load_faces", "load_heads", "load_views"],
    },
    submodules=["degrade", "detect", "mesh"],
)
