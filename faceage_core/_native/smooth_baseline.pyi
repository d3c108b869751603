import numpy as np
from numpy.typing import NDArray

def smooth(
    signals: NDArray[np.float64], out: NDArray[np.float64], start: int, stop: int
) -> None: ...
