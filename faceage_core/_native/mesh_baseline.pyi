import numpy as np
from numpy.typing import NDArray

def areas(
    vertices: NDArray[np.float64],
    triangles: NDArray[np.int32],
    patch_edges: NDArray[np.intp] | None,
    out: NDArray[np.float64],
    start: int,
    stop: int,
) -> bool: ...
