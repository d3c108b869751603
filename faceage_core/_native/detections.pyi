import numpy as np
from numpy.typing import NDArray

def read_cells(
    classes: NDArray[np.float32],
    objects: NDArray[np.float32],
    boxes: NDArray[np.float32],
    anchors: NDArray[np.float32],
    *,
    stride: int,
    columns: int,
    min_score: float,
    tile: object,
) -> list[list[float]]: ...
def merge(faces: NDArray[np.float64]) -> list[list[float]]: ...
