import numpy as np
from numpy.typing import NDArray

def infer(
    start: int,
    stop: int,
    *,
    ages: NDArray[np.float32],
    labels: NDArray[np.float32],
    states: NDArray[np.float32],
    table: NDArray[np.float32],
    choices: NDArray[np.int32],
    best: NDArray[np.float32],
) -> None: ...
def improve(
    *,
    features: NDArray[np.float32],
    age_losses: NDArray[np.float32],
    label_losses: NDArray[np.float32],
    basis: NDArray[np.float32],
    likeness: NDArray[np.float32],
    table_gain: float,
    age_weights: NDArray[np.float32],
    label_weights: NDArray[np.float32],
    state_weights: NDArray[np.float32],
    table: NDArray[np.float32],
    choices: NDArray[np.int32],
    shares: NDArray[np.float32],
    order: NDArray[np.int64],
) -> None: ...
