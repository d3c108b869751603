"""Running a kernel whose arguments have been checked, now or through a plan."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from faceage_core._base.threads import LEAST_SHARED, run
from faceage_core._native.calls import call

PLANNING: Any = object()  # given as `workers`, it makes `execute` raise `Planned`


# The output's shape and type; the items of work, and their rough cost in nanoseconds; the multiple
# at which a thread may start; and whether the kernel adds to an output that starts at zero.
Work = tuple[tuple[int, ...], DTypeLike, int, float, int, bool]


class Planned(Exception):
    """Carries the entry, the input, the settings and the `Work` out of a kernel's wrapper."""


class Refused(ValueError):
    """The compiled code found wrong values. The wrapper words its status."""


def execute(
    entry: object,
    source: NDArray[Any],
    settings: tuple[Any, ...],
    work: Work,
    out: NDArray[Any] | None,
    workers: int | None,
) -> NDArray[Any]:
    shape, dtype, items, nanoseconds, align, adds = work
    if workers is PLANNING:
        raise Planned(entry, source, settings, work)
    if out is None:
        out = np.zeros(shape, dtype) if adds else np.empty(shape, dtype)
    else:
        _check_output(out, shape, np.dtype(dtype), (source, *settings))
        if adds:
            out.fill(0)
    values = (source, out, *settings)
    if (
        out.size
        and nanoseconds < LEAST_SHARED
        and (workers is None or (workers == 1 and type(workers) is int))
    ):
        status = call(entry, values, 0, items)  # what `run` would do, a microsecond sooner
    else:
        statuses = run(call, (entry, values), items if out.size else 0, nanoseconds, workers, align)
        status = max(statuses, default=0)
    if status:
        raise Refused(status)
    return out


def _check_output(
    out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], inputs: tuple[Any, ...]
) -> None:
    if not isinstance(out, np.ndarray) or (out.shape, out.dtype) != (shape, dtype):
        found = f"{out.dtype} of shape {out.shape}" if isinstance(out, np.ndarray) else type(out)
        raise ValueError(f"out must be a {dtype} array of shape {shape}, not {found}")
    if not out.flags.carray:
        raise ValueError("out must be C-contiguous, aligned and writable")
    if any(isinstance(each, np.ndarray) and np.may_share_memory(out, each) for each in inputs):
        raise ValueError("out must not share memory with an input")
