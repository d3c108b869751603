from typing import Any

import numpy as np
from numpy.typing import NDArray

range_check: object  # `exceeds`, for a plan

def exceeds(values: NDArray[Any], limit: float) -> bool: ...
def narrow_indices(
    values: NDArray[np.int64], out: NDArray[np.int32], least: int, most: int
) -> bool: ...
