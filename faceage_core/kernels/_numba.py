"""A plan as a function that Numba can call."""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.unsafe.ndarray import to_fixed_tuple

# The functions of capi.pxd. All their pointers but those to shapes are passed as numbers.
_ADDRESS, _SHAPE = ctypes.c_size_t, ctypes.POINTER(ctypes.c_ssize_t)
_FIND_OUT_SHAPE = ctypes.CFUNCTYPE(ctypes.c_int, _ADDRESS, _SHAPE, _SHAPE)
_RUN_SHAPED = ctypes.CFUNCTYPE(ctypes.c_int, _ADDRESS, _ADDRESS, _SHAPE, _ADDRESS)
_DONE, _NO_MEMORY = 0, -1
_MOST_AXES = 68  # as in src/arguments.pxd

_in_compiled_code: list[Any] = []  # which holds their addresses, and is never unloaded


def jitted(plan: Any) -> Callable[..., Any]:
    _in_compiled_code.append(plan)
    # Numba takes what a function closes over as constants.
    address = plan._addresses["kernel"]
    find_out_shape = _FIND_OUT_SHAPE(plan._addresses["find_out_shape"])
    run_shaped = _RUN_SHAPED(plan._addresses["run_shaped"])
    source_ndim, source_dtype = len(plan.source_shape), plan.source_dtype
    out_ndim, out_dtype = len(plan.out_shape), plan.out_dtype
    wrong_source = plan._what_it_takes()
    wrong_out = f"out must be C-contiguous {out_dtype} in the result's shape, apart from the input"

    def kernel(source: Any, out: Any = None) -> Any:
        if not _holds(source, source_dtype) or source.ndim != source_ndim:
            raise ValueError(wrong_source)
        lengths, out_lengths = _room_for_a_shape(), _room_for_a_shape()
        for axis, length in enumerate(source.shape):
            lengths[axis] = length
        if find_out_shape(address, lengths, out_lengths) != _DONE:
            raise ValueError(wrong_source)
        out_shape = to_fixed_tuple(numba.carray(out_lengths, out_ndim), out_ndim)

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

        status = run_shaped(address, first, lengths, target)
        if status == _NO_MEMORY:
            raise MemoryError("cannot allocate the kernel's working memory")
        if status != _DONE:
            raise ValueError("the input holds NaN, or values that this kernel refuses")
        _keep(values)
        return result

    compiled: Callable[..., Any] = numba.njit(nogil=True)(kernel)
    return compiled


def _use(array: Any) -> None:
    """Numba frees an array after its last use, which must come after the kernel reads it."""


def _same_type(typing_context: Any, array: Any, dtype: Any) -> Any:
    """Compare types while compiling, since compiled code cannot compare dtypes."""

    def generate(context: Any, *_: Any) -> Any:
        return context.get_constant(numba.boolean, array.dtype == dtype.dtype)

    return numba.boolean(array, dtype), generate


def _shape_on_the_stack(typing_context: Any) -> Any:
    """Return a pointer to lengths. An array would cost an allocation in every call."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(numba.intp), size=_MOST_AXES)

    return numba.types.CPointer(numba.intp)(), generate


_keep: Any = numba.njit(_use)
_holds: Any = intrinsic(_same_type)
_room_for_a_shape: Any = intrinsic(_shape_on_the_stack)
