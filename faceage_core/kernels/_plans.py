"""Kernels that are set up once, to run from Cython or Numba without the GIL."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import LARGEST_VALUE
from faceage_core._base.extras import needs_extra
from faceage_core._native.calls import Prepared
from faceage_core.kernels._calls import PLANNING, Planned, Work

_PLANNABLE = (
    *("lbp", "lbp_histograms", "lbp_top", "vlbp", "ring_samples", "orientation_histograms", "bif"),
    *("tree_codes", "tree_weights", "tree_histograms", "triangle_areas"),
    *("k_closest_fit", "mixture_fit", "chain_marginals", "smooth_4253h_twice"),
)


class Plan(Prepared):
    """One kernel with fixed settings, for inputs of one shape and type. See `plan`.

    Attributes
    ----------
    source_shape, source_dtype, out_shape, out_dtype : of the C-contiguous arrays that it runs on
    capsule : for `kernel_of` in `faceage_core/capi.pxd`
    """

    def __init__(
        self, entry: object, source: NDArray[Any], settings: tuple[Any, ...], work: Work
    ) -> None:
        shape, dtype, items, _, _, adds = work
        self.source_shape, self.source_dtype = source.shape, source.dtype
        self.out_shape: tuple[int, ...] = shape
        self.out_dtype = np.dtype(dtype)
        out = np.broadcast_to(np.zeros((), dtype), shape)
        check = dispatch.bounds.floats if source.dtype.kind == "f" else None
        super().__init__(
            entry, (source, out, *settings), items * (out.size > 0), adds, check, LARGEST_VALUE
        )

    def jit(self) -> Callable[..., NDArray[Any]]:
        """Return `kernel(source, out=None)`, which Numba's `@njit` functions can call."""
        with needs_extra("numba", "a kernel for @njit"):
            from faceage_core.kernels._numba import jitted
        return jitted(self)


def plan(kernel: Callable[..., Any], example: ArrayLike, *arguments: Any, **settings: Any) -> Plan:
    """Check the call `kernel(example, *arguments, **settings)`, and keep all of it but the example.

    The plan runs on the calling thread. The two gaze fits write five numbers a fit: the scales, the
    shifts, and the distance or density.
    """
    if getattr(kernel, "__name__", None) not in _PLANNABLE:
        raise ValueError(f"the kernel must be one of {', '.join(_PLANNABLE)}, not {kernel!r}")
    try:
        kernel(example, *arguments, **settings, workers=PLANNING)
    except Planned as planned:
        entry, source, fixed, work = planned.args
    # The caller's arrays were checked as they are now. A tree's tables are its own, and aligned.
    is_shared = not kernel.__name__.startswith("tree_")
    kept = tuple(
        each.copy() if is_shared and isinstance(each, np.ndarray) else each for each in fixed
    )
    return Plan(entry, source, kept, work)
