"""Running a kernel whose arguments have been checked, now or through a plan.

A kernel's settings are an object whose fields the compiled code reads by name. That code also
knows the shape of the output, and how it divides into items of work. See `src/arguments.pxd`.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from faceage_core._base.threads import LEAST_SHARED, run
from faceage_core._native.calls import Call

PLANNING: Any = object()  # given as `workers`, it makes `execute` raise `Planned`


class Planned(Exception):
    """Carries the arguments of `execute` out of a kernel's wrapper, once that has checked them."""

    def __init__(
        self, entry: object, source: NDArray[Any], settings: object, dtype: DTypeLike, adds: bool
    ) -> None:
        self.entry = entry
        self.source = source
        self.settings = settings
        self.dtype = dtype
        self.adds = adds


class Refused(ValueError):
    """The compiled code found wrong values. The wrapper words its status."""

    def __init__(self, status: int) -> None:
        self.status = status


def execute(
    entry: object,
    source: NDArray[Any],
    settings: object,
    *,
    dtype: DTypeLike,
    nanoseconds: float,
    out: NDArray[Any] | None,
    workers: int | None,
    align: int = 1,
    adds: bool = False,
) -> NDArray[Any]:
    """Run a compiled kernel on as many threads as suit it.

    Parameters
    ----------
    entry : object
        What the kernel's module exports.
    source : ndarray
        The packed input.
    settings : object
        Has the fields that the kernel reads. An array in it that may be the user's own must have
        passed `check_apart`.
    dtype : dtype
        Of the output.
    nanoseconds : float
        A rough cost of all the work on one thread.
    out, workers
        As the user gave them.
    align : int
        A thread's items start at a multiple of this.
    adds : bool
        Whether the kernel adds to an output that starts at zero.

    Returns
    -------
    ndarray
    """
    if workers is PLANNING:
        raise Planned(entry, source, settings, dtype, adds)
    call = Call(entry, source, settings)
    if out is None:
        out = np.zeros(call.out_shape, dtype) if adds else np.empty(call.out_shape, dtype)
    else:
        _check_output(out, call.out_shape, np.dtype(dtype))
        check_apart(out, source)
        if adds:
            out.fill(0)

    items = call.items
    may_stay_here = workers is None or (workers == 1 and type(workers) is int)
    if items and may_stay_here and nanoseconds < LEAST_SHARED:
        status = call.run(out, 0, items)  # what `run` would do, a microsecond sooner
    else:
        status = max(run(call.run, (out,), items, nanoseconds, workers, align), default=0)
    if status:
        raise Refused(status)
    return out


def _check_output(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not isinstance(out, np.ndarray) or (out.shape, out.dtype) != (shape, dtype):
        found = f"{out.dtype} of shape {out.shape}" if isinstance(out, np.ndarray) else type(out)
        raise ValueError(f"out must be a {dtype} array of shape {shape}, not {found}")
    if not out.flags.carray:
        raise ValueError("out must be C-contiguous, aligned and writable")


def check_apart(out: NDArray[Any], given: NDArray[Any]) -> None:
    if np.may_share_memory(out, given):
        raise ValueError("out must not share memory with an input")
