import numpy as np
from numpy.typing import NDArray

def climb(
    points: NDArray[np.float32],
    templates: NDArray[np.float32],
    trials: NDArray[np.intp],
    first_trials: NDArray[np.intp],
    least_widths: NDArray[np.float64],
    options: tuple[int, bool, float, float, float],
    states: NDArray[np.float64],
    start: int,
    stop: int,
) -> None: ...
