"""The one thread pool. Kernels release the GIL, so plain Python threads run them in parallel."""

import _thread
import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from queue import SimpleQueue
from typing import Any

from faceage_core._base.checks import whole_number

MOST_WORKERS = 1024
# In nanoseconds. A thread takes some 50 µs to wake; Ctrl-C is noticed between chunks.
_LEAST_SHARE = 200_000
LEAST_SHARED = 2 * _LEAST_SHARE
_LONGEST_CHUNK = 50_000_000


class _Pool:
    """Helper threads, which start as they are needed and then stay.

    Ctrl-C can land between any two steps of the main thread. `ThreadPoolExecutor`, `Thread.start`
    and `Future` take locks in Python code, and can then hang. So this uses only threads, locks and
    a queue whose every operation is one step in C. Python does not wait for such threads at exit.
    """

    def __init__(self) -> None:
        self.working: set[object] = set()  # a token for each thread at a large job, of any caller
        self.wanted: dict[object, int] = {}  # the helpers of each job that is running
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._threads: list[int] = []

    def submit(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)
        if len(self._threads) < min(sum(self.wanted.values()), MOST_WORKERS):
            self._threads.append(_thread.start_new_thread(self._serve, ()))

    def _serve(self) -> None:
        while True:
            self._tasks.get()()


_pool = _Pool()


def _replace_pool() -> None:
    global _pool
    _pool = _Pool()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_pool)  # threads do not survive a fork


_limit = ContextVar("limit", default=MOST_WORKERS)


@contextmanager
def limit_workers(workers: int | None) -> Iterator[None]:
    """Within this, the calling thread's work takes no more threads than that by default."""
    most = MOST_WORKERS if workers is None else whole_number("workers", workers, 1, MOST_WORKERS)
    token = _limit.set(min(most, _limit.get()))
    try:
        yield
    finally:
        _limit.reset(token)


def default_workers() -> int:
    """Return the fewest of the CPU affinity, the control groups' quotas and OMP_NUM_THREADS.

    A worker of a process pool has siblings on the other cores, so it gets one, unless
    OMP_NUM_THREADS says otherwise.
    """
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cpus = min(usable or 1, _quota_cpus(), _limit.get())
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost):
        return min(cpus, int(outermost))
    return 1 if _is_pool_worker() else cpus


def _is_pool_worker() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None:
        return False
    process = multiprocessing.current_process()
    # The workers of multiprocessing.Pool are daemons. Those of ProcessPoolExecutor differ from a
    # lone process, which should keep its threads, only in the function that they run.
    target = getattr(process, "_target", None)
    return process.daemon or getattr(target, "__module__", "") == "concurrent.futures.process"


@cache
def _quota_cpus(membership: str = "/proc/self/cgroup", mount: str = "/sys/fs/cgroup") -> int:
    """Return the tightest CPU quota of this process's control group and of those above it."""
    # In a container the mount is often the group itself, and the path that is listed is absent.
    groups = {mount, f"{mount}/cpu"}
    for line in _text_of(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers == "":  # version 2
            group = mount
        elif "cpu" in controllers.split(","):
            group = f"{mount}/cpu"
        else:
            continue
        for name in path.split("/"):
            group = f"{group}/{name}"
            groups.add(group)
    return min(MOST_WORKERS, *map(_own_quota_cpus, groups))


def _own_quota_cpus(group: str) -> int:
    quota, _, period = _text_of(f"{group}/cpu.max").partition(" ")
    if not quota:  # version 1
        quota = _text_of(f"{group}/cpu.cfs_quota_us")
        period = _text_of(f"{group}/cpu.cfs_period_us")
    return math.ceil(int(quota) / int(period)) if quota.isdecimal() else MOST_WORKERS


def _text_of(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""


def workers_for(n_jobs: int | None) -> int | None:
    """Read `n_jobs` as scikit-learn does, except that None means as many threads as help."""
    if n_jobs is None or n_jobs == -1:
        return None
    return max(1, default_workers() + 1 + n_jobs) if n_jobs < 0 else n_jobs


def count_workers(workers: int | None, nanoseconds: float) -> int:
    """Return the threads for a job of that rough cost: those asked for, or as many as help."""
    if workers is not None:
        return whole_number("workers", workers, 1, MOST_WORKERS)
    if nanoseconds < LEAST_SHARED:
        return 1
    free = max(default_workers() - len(_pool.working), 1)
    return min(free, int(nanoseconds // _LEAST_SHARE))


def run[Result](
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
    threads = count_workers(workers, nanoseconds if items > 1 else 0)
    if not items or not nanoseconds:
        return []
    if threads == 1 and nanoseconds < _LONGEST_CHUNK:
        return [kernel(*arguments, 0, items)]

    ranges = _ranges(items, nanoseconds / items, threads, align)
    job = _Job(kernel, arguments, ranges, cores=MOST_WORKERS if workers else default_workers())
    return job.finish(helpers=min(threads, len(ranges)) - 1)


class _Job[Result]:
    """Chunks of work that the calling thread and its helpers take one by one."""

    def __init__(
        self,
        kernel: Callable[..., Result],
        arguments: tuple[Any, ...],
        ranges: list[tuple[int, int]],
        cores: int,
    ) -> None:
        self._kernel, self._arguments, self._cores = kernel, arguments, cores
        self._chunks = deque(enumerate(ranges))
        self._results: list[Any] = [None] * len(ranges)
        self._errors: list[BaseException] = []
        self._busy: list[_thread.LockType] = []  # each is held while its helper works

    def finish(self, helpers: int) -> list[Result]:
        pool = _pool
        try:
            pool.wanted[self] = helpers
            for _ in range(helpers):
                pool.submit(self._help)
            self._work(is_helper=False)
        finally:
            try:
                self._chunks.clear()  # after an error or Ctrl-C, the helpers stop too
                # A helper that has not started yet finds nothing to do, so none waits for it.
                for busy in self._busy:
                    with busy:
                        pass
            finally:
                pool.wanted.pop(self, None)
        if self._errors:
            raise self._errors[0]
        return self._results

    def _help(self) -> None:
        busy = _thread.allocate_lock()
        with busy:
            self._busy.append(busy)
            try:
                self._work(is_helper=True)
            except BaseException as error:
                self._chunks.clear()
                self._errors.append(error)

    def _work(self, is_helper: bool) -> None:
        working, token = _pool.working, object()
        try:
            # A helper makes way when other callers, such as joblib's threads, fill the cores.
            while self._chunks and (not is_helper or len(working - {token}) < self._cores):
                working.add(token)
                try:
                    index, (start, stop) = self._chunks.popleft()
                except IndexError:  # another thread took the last one
                    return
                self._results[index] = self._kernel(*self._arguments, start, stop)
        finally:
            working.discard(token)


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
