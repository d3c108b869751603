"""Photos with their faces marked."""

from faceage_core.plotting.annotate import draw_faces

__all__ = ["draw_faces"]
