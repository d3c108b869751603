import numpy as np
from numpy.typing import NDArray

def fit(
    points: NDArray[np.float64],
    templates: NDArray[np.float64],
    ranges: NDArray[np.intp],
    options: tuple[int, int, int, float, float],
    out: NDArray[np.float64],
    start: int,
    stop: int,
) -> None: ...
def components(points: NDArray[np.float64], rounds: int, out: NDArray[np.float64]) -> None: ...
