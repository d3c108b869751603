from typing import Any

import numpy as np
from numpy.typing import NDArray

def describe(
    array: NDArray[Any],
    layout: NDArray[np.int32],
    weights: NDArray[np.float32],
    steps: NDArray[np.int32],
    out: NDArray[np.float32],
    start: int,
    stop: int,
) -> None: ...
