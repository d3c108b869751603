"""From photos to aligned faces."""

from faceage_core.faces.align import FACE_SHAPE, align_face
from faceage_core.faces.labelled import load_faces, load_views

__all__ = ["FACE_SHAPE", "align_face", "load_faces", "load_views"]
