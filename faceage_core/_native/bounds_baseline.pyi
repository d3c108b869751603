from typing import Any

from numpy.typing import NDArray

def within(array: NDArray[Any], limit: float) -> bool: ...
