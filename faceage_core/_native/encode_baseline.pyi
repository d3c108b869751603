from typing import Any

import numpy as np
from numpy.typing import NDArray

def histograms(
    array: NDArray[Any],
    plan: tuple[Any, ...],
    tables: tuple[Any, ...],
    soft: bool,
    out: NDArray[np.float32],
    start: int,
    stop: int,
) -> None: ...
def codes(
    vectors: NDArray[np.float32],
    tables: tuple[Any, ...],
    out: NDArray[np.int32],
    start: int,
    stop: int,
) -> None: ...
def weights(
    vectors: NDArray[np.float32],
    tables: tuple[Any, ...],
    out: NDArray[np.float32],
    start: int,
    stop: int,
) -> None: ...
