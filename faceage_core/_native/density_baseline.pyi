import numpy as np
from numpy.typing import NDArray

def climb(
    start: int,
    stop: int,
    *,
    points: NDArray[np.float32],
    templates: NDArray[np.float32],
    trials: NDArray[np.intp],
    first_trials: NDArray[np.intp],
    least_widths: NDArray[np.float64],
    settings: object,
    states: NDArray[np.float64],
) -> None: ...
