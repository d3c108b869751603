import numpy as np
from numpy.typing import NDArray

fit: object  # an entry for `calls`

def components(points: NDArray[np.float64], rounds: int, out: NDArray[np.float64]) -> None: ...
