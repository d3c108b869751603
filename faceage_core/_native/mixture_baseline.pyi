import numpy as np
from numpy.typing import NDArray

fit: object  # an entry for `calls`

def fit_components(
    *,
    points: NDArray[np.float64],
    rounds: int,
    weights: NDArray[np.float64],
    means: NDArray[np.float64],
    covariances: NDArray[np.float64],
) -> None: ...
