import cv2
import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def peers_on_one_thread():
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        yield


@pytest.fixture
def race(benchmark):
    """Time one contender of a row of the table. Our own is named "ours"."""

    def time(work, size, target, name, call):
        benchmark.group = f"{work}, {size}"
        benchmark.extra_info.update(work=work, size=size, target=target, contender=name)
        call()  # compiles Numba loops
        return benchmark(call)

    return time
