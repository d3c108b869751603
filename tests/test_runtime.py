"""CPU levels, imports and the thread pool."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
import weakref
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


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's list of CPU features")
def test_the_levels_are_those_that_the_system_lists():
    with open("/proc/cpuinfo") as file:
        features = set(file.read().split())
    v3 = {"avx2", "fma", "bmi1", "bmi2", "f16c", "movbe", "abm"}
    v4 = v3 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
    needs = {"baseline": set(), "x86-64-v3": v3, "x86-64-v4": v4}
    assert list(kernels.CPU_LEVELS) == [level for level in needs if needs[level] <= features]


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


def test_threads_are_reused_and_keep_nothing_alive():
    for _ in range(50):
        array = np.zeros(2)
        alive = weakref.ref(array)
        meeting = threading.Barrier(2, timeout=20)

        def meet(array, start, stop, meeting=meeting):
            meeting.wait()
            return threading.get_ident()

        before = len(threads._pool._threads)
        assert len(set(threads.run(meet, (array,), 2, 1, workers=2))) == 2
        assert len(threads._pool._threads) == max(before, 1)
    del array
    deadline = time.monotonic() + 20
    while alive() is not None and time.monotonic() < deadline:
        time.sleep(0.001)
    assert alive() is None


def test_many_threads_may_call_at_once(portrait):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: kernels.lbp(portrait, workers=2), range(64)))
    assert (np.array(results) == kernels.lbp(portrait)).all()


def test_omp_num_threads_limits_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.default_workers() == 1


def quota_v1(group, microseconds):
    return {f"{group}/cpu.cfs_quota_us": str(microseconds), f"{group}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, threads.MOST_WORKERS),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "50000 100000"}, 1),
        ("0::/a/b", {"a/other/cpu.max": "100000 100000"}, threads.MOST_WORKERS),
        ("3:cpu,cpuacct:/docker/only-the-host-sees-this", quota_v1("cpu", 300000), 3),
        ("3:cpu:/", quota_v1("cpu", -1), threads.MOST_WORKERS),
        ("4:cpuset:/c\n3:cpu:/a/b\n0::/", quota_v1("cpu/a", 400000) | quota_v1("cpu/c", 1000), 4),
        ("", {}, threads.MOST_WORKERS),
    ],
)
def test_the_tightest_quota_above_the_process_counts(tmp_path, membership, files, cpus):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert threads._quota_cpus(str(tmp_path / "membership"), str(tmp_path)) == cpus


# Not joblib's own methods, which it adds to that list.
@pytest.mark.parametrize(
    "start_method", [each for each in multiprocessing.get_all_start_methods() if "loky" not in each]
)
def test_a_process_pools_workers_take_one_core_each(start_method):
    code = f"""
import concurrent.futures, multiprocessing
context = multiprocessing.get_context({start_method!r})
with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
    print(pool.submit(threads.default_workers).result())
"""
    assert python(code, OMP_NUM_THREADS="").stdout == "1\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_lone_child_process_keeps_its_threads():
    code = """
import multiprocessing
own = threads.default_workers()
report = lambda: print(threads.default_workers() == own)
multiprocessing.get_context("fork").Process(target=report).start()
"""
    assert python(code, OMP_NUM_THREADS="").stdout == "True\n"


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


def test_ctrl_c_at_any_moment_of_the_pools_start_hangs_nothing():
    code = """
import itertools, sys, threading

def interrupt_at(moment):
    # Python looks for signals as a function starts, and after a call into C.
    moments = itertools.count()
    def profile(frame, event, argument):
        if event in ("call", "c_return") and next(moments) == moment:
            raise KeyboardInterrupt
    return profile

for moment in itertools.count():
    threads._replace_pool()
    try:
        sys.setprofile(interrupt_at(moment))
        threads.run(range, (), 3, 1, workers=3)
        sys.setprofile(None)
        break
    except KeyboardInterrupt:
        meeting = threading.Barrier(3, timeout=20)
        threads.run(lambda start, stop: meeting.wait(), (), 3, 1, workers=3)
print(moment)
"""
    finished = python(code)
    assert (finished.returncode, finished.stderr) == (0, "")
    assert int(finished.stdout) > 20
