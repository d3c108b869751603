"""The one thread pool. Kernels release the GIL, so plain Python threads run them in parallel."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from faceage_core._base.checks import whole_number

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Result = TypeVar("Result")

MOST_WORKERS = 1024
# In nanoseconds. A thread takes some 50 µs to wake; Ctrl-C is noticed between chunks.
_LEAST_SHARE = 200_000
LEAST_SHARED = 2 * _LEAST_SHARE
_LONGEST_CHUNK = 50_000_000

_working: set[object] = set()  # a token for each thread that is at a large job, of any caller


@cache
def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(MOST_WORKERS, "faceage")  # starts threads only as they are needed


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
    os.register_at_fork(after_in_child=_working.clear)


@cache
def _container_cpus(cgroup: str = "/sys/fs/cgroup") -> int:
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        fields = []
        try:
            for name in names:
                with open(f"{cgroup}/{name}") as file:
                    fields += file.read().split()
        except OSError:
            continue
        if fields and fields[0].isdigit():
            return math.ceil(int(fields[0]) / int(fields[1]))
    return MOST_WORKERS


def default_workers() -> int:
    """Return the fewest of the CPU affinity, the container's quota and OMP_NUM_THREADS.

    A worker of a process pool has siblings on the other cores, so it gets one.
    """
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    processes = sys.modules.get("multiprocessing")
    otherwise = 1 if processes and processes.current_process().daemon else MOST_WORKERS
    return min(cpus or 1, _container_cpus(), (wanted.isdecimal() and int(wanted)) or otherwise)


def workers_for(n_jobs: int | None) -> int | None:
    """Read `n_jobs` as scikit-learn does, except that None means as many threads as help."""
    if n_jobs is None or n_jobs == -1:
        return None
    return max(1, default_workers() + 1 + n_jobs) if n_jobs < 0 else n_jobs


def count_workers(workers: int | None, nanoseconds: float) -> int:
    if workers is not None:
        return whole_number("workers", workers, 1, MOST_WORKERS)
    if nanoseconds < LEAST_SHARED:
        return 1
    return min(max(default_workers() - len(_working), 1), int(nanoseconds // _LEAST_SHARE))


def run(
    kernel: Callable[..., Result],
    arguments: tuple[Any, ...],
    items: int,
    nanoseconds: float,
    workers: int | None,
    align: int = 1,
) -> list[Result]:
    """Call `kernel(*arguments, start, stop)` on ranges that cover `items`; return its results.

    `nanoseconds` is a rough cost of all the work on one thread, and zero if there is none.
    Ranges start at multiples of `align`.
    """
    threads = count_workers(workers, nanoseconds)
    if not items or not nanoseconds:
        return []
    if threads == 1 and nanoseconds < _LONGEST_CHUNK:
        return [kernel(*arguments, 0, items)]

    chunks = deque(enumerate(_ranges(items, nanoseconds / items, threads, align)))
    results: list[Any] = [None] * len(chunks)

    cores = MOST_WORKERS if workers else default_workers()

    def work(is_helper: bool) -> None:
        token = object()
        try:
            # A helper makes way when other callers, such as joblib's threads, fill the cores.
            while not is_helper or len(_working - {token}) < cores:
                _working.add(token)
                try:
                    index, (start, stop) = chunks.popleft()
                except IndexError:
                    return
                results[index] = kernel(*arguments, start, stop)
        except BaseException:
            chunks.clear()  # after an error or Ctrl-C, the other threads stop too
            raise
        finally:
            _working.discard(token)

    helpers = []
    try:
        for _ in range(min(threads, len(chunks)) - 1):
            helpers.append(_pool().submit(work, True))
        work(False)
    finally:
        chunks.clear()  # in case Ctrl-C came while the helpers were starting
        started = [helper for helper in helpers if not helper.cancel()]
        for helper in started:
            helper.result()
    return results


def _ranges(items: int, item_cost: float, threads: int, align: int) -> list[tuple[int, int]]:
    """Cut the work into chunks that shrink towards the end, so that threads finish together."""
    smallest = min(_LEAST_SHARE / item_cost, items / threads)
    ranges, start = [], 0
    while start < items:
        size = max(smallest, min((items - start) / (2 * threads), _LONGEST_CHUNK / item_cost))
        stop = min(items, start + math.ceil(size / align) * align)
        ranges.append((start, stop))
        start = stop
    return ranges
