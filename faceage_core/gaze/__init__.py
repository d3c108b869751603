"""Gaze without a calibration step: a viewer's signal is matched to where other people looked."""

from faceage_core.gaze.analysis import Screen, heterogeneity, image_complexity
from faceage_core.gaze.calibrators import ClosestCalibrator, LikelihoodCalibrator, MixtureCalibrator
from faceage_core.gaze.initial import EyeManifold, EyeTemplates
from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.saliency import graph_saliency, saliency_templates
from faceage_core.gaze.trials import Trial
from faceage_core.gaze.viewers import calibrate, calibrate_from_saliency

__all__ = [
    "ClosestCalibrator",
    "EyeManifold",
    "EyeTemplates",
    "GazeMapping",
    "LikelihoodCalibrator",
    "MixtureCalibrator",
    "Screen",
    "Status",
    "Trial",
    "calibrate",
    "calibrate_from_saliency",
    "graph_saliency",
    "heterogeneity",
    "image_complexity",
    "saliency_templates",
]
