import numpy as np
from numpy.typing import NDArray

def moments_length(dims: int) -> int: ...
def grow(
    start: int,
    stop: int,
    *,
    vectors: NDArray[np.float32],
    order: NDArray[np.int32],
    ranges: NDArray[np.int64],
    directions: NDArray[np.float32],
    thresholds: NDArray[np.float32],
    means: NDArray[np.float32],
    deviations: NDArray[np.float32],
    depth: int,
    levels: int,
    moments: NDArray[np.float64] | None,
    child_moments: NDArray[np.float64] | None,
) -> None: ...
