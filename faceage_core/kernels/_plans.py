"""Kernels that are set up once, to run from Cython or Numba without the GIL."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import LARGEST_VALUE
from faceage_core._native.calls import Call, Prepared
from faceage_core.kernels._calls import PLANNING, Planned

_PLANNABLE = (
    "bif",
    "chain_marginals",
    "k_closest_fit",
    "lbp",
    "lbp_histograms",
    "lbp_top",
    "local_binary_pattern",
    "local_vectors",
    "mixture_fit",
    "orientation_histograms",
    "ring_samples",
    "smooth_4253h_twice",
    "tree_codes",
    "tree_histograms",
    "tree_weights",
    "triangle_areas",
    "vlbp",
)


class Plan(Prepared):
    """One kernel with fixed settings, for inputs of one type and number of axes. See `plan`.

    Attributes
    ----------
    source_dtype, out_dtype : numpy.dtype
        Of the C-contiguous arrays that it runs on.
    source_shape, out_shape : tuple of int
        Of the example and its result.
    capsule : object
        For ``kernel_of`` in ``faceage_core/capi.pxd``.
    """

    def __init__(self, planned: Planned) -> None:
        # The caller's arrays were checked as they are now, so later changes must not reach us.
        call = Call(planned.entry, planned.source, copy.deepcopy(planned.settings))
        self.source_shape: tuple[int, ...] = planned.source.shape
        self.source_dtype = planned.source.dtype
        self.out_shape = call.out_shape
        self.out_dtype = np.dtype(planned.dtype)
        super().__init__(
            call,
            out_item_size=self.out_dtype.itemsize,
            adds=planned.adds,
            check=dispatch.bounds.range_check if self.source_dtype.kind == "f" else None,
            largest=LARGEST_VALUE,
        )

    def out_shape_for(self, source_shape: Sequence[int]) -> tuple[int, ...]:
        """Return the shape of the result for an input of another shape than the example's.

        Parameters
        ----------
        source_shape : sequence of int

        Returns
        -------
        tuple of int

        Raises
        ------
        ValueError
            If the plan does not take that shape.
        """
        shape = self._out_shape_for(tuple(source_shape))
        if shape is None:
            raise ValueError(f"{self._what_it_takes()}, not {tuple(source_shape)}")
        return shape

    def jit(self) -> Callable[..., NDArray[Any]]:
        """Compile the plan for Numba, which must be installed.

        Returns
        -------
        callable
            ``kernel(source, out=None)``, which ``@njit`` functions can call.
        """
        from faceage_core.kernels._numba import jitted

        return jitted(self)

    def _what_it_takes(self) -> str:
        return (
            f"the plan takes {len(self.source_shape)}-D {self.source_dtype} arrays in a shape that"
            f" suits its settings, such as {self.source_shape}"
        )


def plan(kernel: Callable[..., Any], example: ArrayLike, *arguments: Any, **settings: Any) -> Plan:
    """Check the call ``kernel(example, *arguments, **settings)``, and keep all but the example.

    The plan runs on the calling thread. It takes any input that has the example's type and number
    of axes, and that the kernel would take with these settings. The two gaze fits write five
    numbers a fit: the scales, the shifts, and the distance or density.

    Parameters
    ----------
    kernel : callable
        Any kernel but `fit_tree`, `patch_deformation`, `gaussian_mixture` and `joint_inference`.
    example : array_like
        An input for the kernel's first argument.
    *arguments, **settings
        The kernel's other arguments.

    Returns
    -------
    Plan

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> plan = kernels.plan(kernels.ring_samples, np.zeros((8, 8), np.uint8), radii=[1])
    >>> plan.out_shape, plan.out_dtype
    ((8, 8, 9), dtype('float32'))
    >>> plan.out_shape_for((480, 640))
    (480, 640, 9)
    """
    if getattr(kernel, "__name__", None) in _PLANNABLE:
        try:
            kernel(example, *arguments, **settings, workers=PLANNING)
        except Planned as planned:
            return Plan(planned)
    raise ValueError(f"the kernel must be one of {', '.join(_PLANNABLE)}, not {kernel!r}")
