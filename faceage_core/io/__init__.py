"""Reading and writing images, label tables, result tables and model files."""

from faceage_core._base.lazy import on_demand

__getattr__, __dir__ = on_demand(__name__, {}, submodules=["gaze_tables", "images", "labels"])
