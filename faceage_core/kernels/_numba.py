"""A plan as a function that Numba can call."""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

_RUN = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_size_t)
_in_compiled_code: list[Any] = []  # which holds their addresses, and is never unloaded


def jitted(plan: Any) -> Callable[..., Any]:
    _in_compiled_code.append(plan)
    function, job = plan.addresses
    run = _RUN(function)
    source_shape, source_dtype = plan.source_shape, plan.source_dtype
    out_shape, out_dtype = plan.out_shape, plan.out_dtype
    wrong_source = f"the plan takes {source_dtype} of shape {source_shape}"
    wrong_out = f"out must be C-contiguous {out_dtype} of shape {out_shape}, apart from the input"

    def kernel(source: Any, out: Any = None) -> Any:
        if not _holds(source, source_dtype) or source.shape != source_shape:
            raise ValueError(wrong_source)
        values = np.ascontiguousarray(source)
        result = np.empty(out_shape, out_dtype) if out is None else out
        first, target = np.intp(values.ctypes.data), np.intp(result.ctypes.data)
        overlaps = first < target + result.nbytes and target < first + values.nbytes
        if (
            result.shape != out_shape
            or not _holds(result, out_dtype)
            or overlaps
            or not result.flags.c_contiguous
        ):
            raise ValueError(wrong_out)
        if result.size:
            result.flat[0] = 0  # does not compile if it is read-only
        status = run(job, first, target)
        if status < 0:
            raise MemoryError("cannot allocate the kernel's working memory")
        if status:
            raise ValueError("the input holds NaN, or values that this kernel refuses")
        _keep(values)
        return result

    compiled: Callable[..., Any] = numba.njit(nogil=True)(kernel)
    return compiled


def _use(array: Any) -> None:
    """Numba frees an array after its last use, which must come after the kernel reads it."""


def _same_type(context: Any, array: Any, dtype: Any) -> Any:
    """Compare types while compiling, since compiled code cannot compare dtypes."""
    answer = array.dtype == dtype.dtype
    return numba.boolean(array, dtype), lambda target, *_: target.get_constant(
        numba.boolean, answer
    )


_keep: Any = numba.njit(_use)
_holds: Any = intrinsic(_same_type)
