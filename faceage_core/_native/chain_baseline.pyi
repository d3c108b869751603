import numpy as np
from numpy.typing import NDArray

def marginals(
    evidence: NDArray[np.float64],
    transitions: NDArray[np.float64],
    leasts: NDArray[np.float64],
    links: NDArray[np.int32],
    out: NDArray[np.float64],
    start: int,
    stop: int,
) -> int: ...
