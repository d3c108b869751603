"""Vectorised, threaded kernels. Importing them loads NumPy and nothing else heavy.

Image kernels take one grey image (H, W) or a batch (N, H, W). Every kernel releases the GIL, and
`workers` sets its number of threads without changing its result. `out` takes an array for it.
"""

from faceage_core._base.dispatch import (  # first: it explains a missing build
    CPU_LEVEL,
    CPU_LEVELS,
)

# isort: split
from faceage_core.kernels._bif import bif, bif_cells
from faceage_core.kernels._chain import chain_marginals
from faceage_core.kernels._density import Climb, Densities
from faceage_core.kernels._dual import JointDual, JointWeights
from faceage_core.kernels._encode import tree_codes, tree_histograms, tree_weights
from faceage_core.kernels._gaze_fits import (
    ClosestFit,
    Mixture,
    MixtureFit,
    gaussian_mixture,
    k_closest_fit,
    mixture_fit,
)
from faceage_core.kernels._latent import JointChoice, joint_inference
from faceage_core.kernels._lbp import lbp, lbp_histograms, local_binary_pattern
from faceage_core.kernels._local import (
    Gradients,
    Rings,
    local_vectors,
    orientation_histograms,
    ring_samples,
)
from faceage_core.kernels._mesh import patch_deformation, triangle_areas
from faceage_core.kernels._plans import Plan, plan
from faceage_core.kernels._smooth import smooth_4253h_twice
from faceage_core.kernels._tree import PCATree, fit_tree
from faceage_core.kernels._volumes import lbp_top, vlbp

__all__ = [
    "CPU_LEVEL",
    "CPU_LEVELS",
    "Climb",
    "ClosestFit",
    "Densities",
    "Gradients",
    "JointChoice",
    "JointDual",
    "JointWeights",
    "Mixture",
    "MixtureFit",
    "PCATree",
    "Plan",
    "Rings",
    "bif",
    "bif_cells",
    "chain_marginals",
    "fit_tree",
    "gaussian_mixture",
    "joint_inference",
    "k_closest_fit",
    "lbp",
    "lbp_histograms",
    "lbp_top",
    "local_binary_pattern",
    "local_vectors",
    "mixture_fit",
    "orientation_histograms",
    "patch_deformation",
    "plan",
    "ring_samples",
    "smooth_4253h_twice",
    "tree_codes",
    "tree_histograms",
    "tree_weights",
    "triangle_areas",
    "vlbp",
]
