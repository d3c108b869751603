"""Spreading large jobs over a Dask cluster, or over this machine's processes."""

import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from faceage_core._base.extras import needs_extra

_PATIENCE = 30  # seconds to wait for a scheduler, and for its first worker
_TASKS_A_THREAD = 4  # under way at once, which keeps workers busy and memory flat


class _Workers(NamedTuple):
    submit: Callable[..., Any]
    share: Callable[[Any], Any]  # sends a value once for many tasks
    threads: Callable[[], int]
    losses: tuple[type[BaseException], ...]  # what losing a worker for good raises


_workers: ContextVar[_Workers | None] = ContextVar("workers", default=None)


@contextmanager
def on_cluster(scheduler: Any) -> Iterator[None]:
    """Within this, feature extraction and our cross-validation run on Dask.

    Parameters
    ----------
    scheduler : str, distributed.Client or None
        Its address, or a client. None keeps the work here.

    Yields
    ------
    None
    """
    if scheduler is None:
        yield
        return
    with needs_extra("dask", "a cluster"):
        import distributed
    from concurrent.futures import CancelledError

    def share(value: Any) -> Any:
        # A task, unlike scattered data, is simply run again if its worker dies.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about its size
            return client.submit(_same, value, pure=False)

    with ExitStack() as stack:
        client = scheduler
        try:
            if isinstance(scheduler, str):
                client = distributed.Client(scheduler, timeout=_PATIENCE, set_as_default=False)
                stack.callback(client.close)
            client.wait_for_workers(1, _PATIENCE)
        except OSError as error:
            raise ValueError(f"no Dask scheduler with a worker answers at {scheduler}") from error
        stack.enter_context(
            _using(
                _Workers(
                    lambda *task: client.submit(*task, pure=False),
                    share,
                    lambda: sum(client.nthreads().values()) or 1,
                    (distributed.KilledWorker, CancelledError),
                )
            )
        )
        yield


@contextmanager
def on_processes(count: int) -> Iterator[None]:
    """Like `on_cluster`. Unlike threads, processes also share out the time spent in Python.

    Linux forks them, with the nets loaded. So enter this before starting threads of your own.
    """
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    import cv2

    method = "fork" if sys.platform == "linux" else "spawn"
    pool = ProcessPoolExecutor(count, get_context(method), _start_worker)
    opencv_threads = cv2.getNumThreads()
    try:
        cv2.setNumThreads(1)  # which ends its threads, for which a forked process would wait
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pool.submit(_same, None)  # forks at once; Python warns even of BLAS's idle threads
        with _using(_Workers(pool.submit, _same, lambda: count, (BrokenExecutor,))):
            yield
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(opencv_threads)


def is_spread() -> bool:
    return _workers.get() is not None


def spread[Result](
    function: Callable[..., Result], shared: Any, items: Iterable[Any]
) -> Iterator[Result]:
    """Yield `function(shared, item)` for each item in turn, from wherever the work runs."""
    if (workers := _workers.get()) is None:
        yield from (function(shared, item) for item in items)
        return
    sent, window = workers.share(shared), _TASKS_A_THREAD * workers.threads()
    tasks: deque[Any] = deque()
    try:
        for item in items:
            tasks.append(workers.submit(function, sent, item))
            if len(tasks) > window:
                yield tasks.popleft().result()
        while tasks:
            yield tasks.popleft().result()
    except workers.losses as error:
        raise OSError(f"the workers stopped, perhaps for lack of memory: {error}") from error


@contextmanager
def _using(workers: _Workers) -> Iterator[None]:
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)


def _same(value: Any) -> Any:
    return value


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    """A pool's worker would wait for ever after its parent was killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
