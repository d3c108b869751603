from typing import Any

import numpy as np
from numpy.typing import NDArray

def vectors(
    array: NDArray[Any], plan: tuple[Any, ...], out: NDArray[np.float32], start: int, stop: int
) -> None: ...
