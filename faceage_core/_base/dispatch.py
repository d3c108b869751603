"""Load the build of each kernel family that suits this processor."""

import os
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

try:
    from faceage_core._native.cpu import supported_levels
except ModuleNotFoundError as error:
    raise ImportError(
        f"{os.path.dirname(os.path.dirname(__file__))} has no compiled kernels. If that is a source"
        " checkout, it hides the installed package: run `python -P`, or work in another folder."
    ) from error

CPU_LEVELS = supported_levels()
CPU_LEVEL = os.environ.get("FACEAGE_CPU") or CPU_LEVELS[-1]
if CPU_LEVEL not in CPU_LEVELS:
    raise ValueError(f"FACEAGE_CPU is {CPU_LEVEL!r}, but this machine runs {', '.join(CPU_LEVELS)}")

FAMILIES = (
    "bif",
    "bounds",
    "chain",
    "closest",
    "density",
    "encode",
    "latent",
    "lbp",
    "lbp_skimage",
    "local",
    "mesh",
    "mixture",
    "smooth",
    "tree_fit",
    "volumes",
)


def load(family: str, level: str = CPU_LEVEL) -> ModuleType:
    return import_module(f"faceage_core._native.{family}_{level.replace('-', '_')}")


if TYPE_CHECKING:  # all levels have the baseline's interface
    from faceage_core._native import bif_baseline as bif
    from faceage_core._native import bounds_baseline as bounds
    from faceage_core._native import chain_baseline as chain
    from faceage_core._native import closest_baseline as closest
    from faceage_core._native import density_baseline as density
    from faceage_core._native import encode_baseline as encode
    from faceage_core._native import latent_baseline as latent
    from faceage_core._native import lbp_baseline as lbp
    from faceage_core._native import lbp_skimage_baseline as lbp_skimage
    from faceage_core._native import local_baseline as local
    from faceage_core._native import mesh_baseline as mesh
    from faceage_core._native import mixture_baseline as mixture
    from faceage_core._native import smooth_baseline as smooth
    from faceage_core._native import tree_fit_baseline as tree_fit
    from faceage_core._native import volumes_baseline as volumes
else:

    def __getattr__(family: str) -> ModuleType:
        """Load a family when it is first used."""
        if family not in FAMILIES:
            raise AttributeError(family)
        return globals().setdefault(family, load(family))


__all__ = [
    "CPU_LEVEL",
    "CPU_LEVELS",
    "bif",
    "bounds",
    "chain",
    "closest",
    "density",
    "encode",
    "latent",
    "lbp",
    "lbp_skimage",
    "local",
    "mesh",
    "mixture",
    "smooth",
    "tree_fit",
    "volumes",
]
