"""CPU levels, imports and the thread pool."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from faceage_core import kernels
from faceage_core._base import threads


def python(code, **environment):
    imports = "from faceage_core import kernels; from faceage_core._base import dispatch, threads"
    return subprocess.run(
        [sys.executable, "-P", "-c", f"{imports}\n{code}"],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.parametrize("level", kernels.CPU_LEVELS)
def test_the_environment_forces_a_level(level):
    loaded = python("print(dispatch.lbp.__name__)", FACEAGE_CPU=level).stdout
    assert loaded.strip().endswith(level.replace("-", "_"))


def test_an_impossible_level_is_refused_before_it_is_loaded():
    assert "this machine runs baseline" in python("", FACEAGE_CPU="x86-64-v9").stderr


def test_importing_the_kernels_loads_nothing_heavy():
    loaded = set(python("import sys; print(*sys.modules)").stdout.split())
    assert "numpy" in loaded
    assert not loaded & {"PIL", "cv2", "matplotlib", "scipy", "sklearn", "concurrent.futures"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_gets_threads_of_its_own():
    code = """
import os, threading
meeting = threading.Barrier(2, timeout=20)
meet = lambda: threads.run(lambda start, stop: meeting.wait(), (), 2, 1, workers=2)
meet()
if os.fork() == 0:
    print(len(meet()), flush=True)
    os._exit(0)
os.wait()
"""
    assert python(code).stdout == "2\n"


@pytest.mark.parametrize(("items", "align"), [(1, 1), (7, 1), (1000, 1), (1000, 32)])
def test_ranges_cover_the_items_once_and_in_order(items, align):
    ranges = threads.run(range, (), items, 1e9, workers=3, align=align)
    assert [item for chunk in ranges for item in chunk] == list(range(items))
    assert all(chunk.start % align == 0 for chunk in ranges)


def test_small_work_stays_on_the_calling_thread():
    used = threads.run(lambda start, stop: threading.current_thread(), (), 100, 1e4, None)
    assert used == [threading.current_thread()]


def test_an_error_on_any_thread_stops_the_rest_and_reaches_the_caller():
    calls = []

    def fail_on_helpers(start, stop):
        calls.append(start)
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError
        time.sleep(0.01)

    with pytest.raises(MemoryError):
        threads.run(fail_on_helpers, (), 1000, 1e12, workers=2)
    assert len(calls) < 1000


def test_many_threads_may_call_at_once(portrait):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: kernels.lbp(portrait, workers=2), range(64)))
    assert (np.array(results) == kernels.lbp(portrait)).all()


def test_omp_num_threads_limits_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.default_workers() == 1


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, threads.MOST_WORKERS),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, threads.MOST_WORKERS),
    ],
)
def test_a_containers_quota_is_read(tmp_path, files, cpus):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert threads._container_cpus(str(tmp_path)) == cpus


@pytest.mark.parametrize("workers", [0, -1, 1.5])
def test_bad_worker_counts_are_refused(portrait, workers):
    with pytest.raises(ValueError, match="workers"):
        kernels.lbp(portrait, workers=workers)


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_joblibs_processes_do_not_each_take_every_core(backend):
    code = f"""
import joblib
jobs = [joblib.delayed(threads.default_workers)()] * 2
print(joblib.Parallel(max(joblib.cpu_count(), 2), {backend!r})(jobs))
"""
    assert python(code).stdout == "[1, 1]\n"


def test_callers_that_fill_the_cores_get_no_helpers(monkeypatch):
    def inner(start, stop):
        meeting.wait()
        used = threads.run(lambda *_: threading.current_thread(), (), 100, 1e9, None)
        meeting.wait()
        return set(used) == {threading.current_thread()}

    monkeypatch.setattr(threads, "default_workers", lambda: 2)
    meeting = threading.Barrier(2, timeout=20)
    assert threads.run(inner, (), 2, 1e9, None) == [True, True]
    assert threads.count_workers(None, 1e9) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_a_long_batch_early(workers):
    code = f"""
import os, signal, threading, time, numpy as np
signal.signal(signal.SIGINT, signal.default_int_handler)
out = np.full((20_000, sum(kernels.bif_cells((30, 30))) * 16), -1, np.float32)
kernels.bif(np.zeros((9, 30, 30)), workers=2)  # Python hangs if interrupted as a thread starts
def interrupt():
    while out[200, 0] < 0:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    kernels.bif(np.zeros((20_000, 30, 30), np.uint8), out=out, workers={workers})
except KeyboardInterrupt:
    print((out[:, 0] >= 0).mean())
"""
    assert 0 < float(python(code).stdout) < 0.25
