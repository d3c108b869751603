from typing import Any

import numpy as np
from numpy.typing import NDArray

def histograms(
    volume: NDArray[Any],
    offsets: NDArray[np.intp],
    weights: NDArray[np.float64],
    method: int,
    reach: int,
    time_reach: int,
    out: NDArray[np.int32],
    start: int,
    stop: int,
) -> None: ...
