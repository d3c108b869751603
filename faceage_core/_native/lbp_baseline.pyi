from typing import Any

import numpy as np
from numpy.typing import NDArray

def labels(
    images: NDArray[Any], plan: tuple[Any, ...], out: NDArray[Any], start: int, stop: int
) -> None: ...
def histograms(
    images: NDArray[Any], plan: tuple[Any, ...], out: NDArray[np.int32], start: int, stop: int
) -> None: ...
