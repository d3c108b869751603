"""Arrays that suit the SIMD vectors of every CPU level."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDEST_VECTOR = 16  # floats


def whole_vectors(length: int) -> int:
    """Round a number of floats up."""
    return math.ceil(length / WIDEST_VECTOR) * WIDEST_VECTOR


def to_whole_vectors(rows: NDArray[Any], filling: float = 0) -> NDArray[np.float32]:
    """Return a float32 copy whose last axis is filled up."""
    *leading, length = rows.shape
    padded = np.empty((*leading, whole_vectors(length)), np.float32)
    padded[..., :length] = rows
    padded[..., length:] = filling
    return padded


def aligned_zeros(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Return float32 zeros whose address is a multiple of a vector's size."""
    size = math.prod(shape)
    memory = np.zeros(size + WIDEST_VECTOR, np.float32)
    floats_before = memory.ctypes.data // memory.itemsize
    first = -floats_before % WIDEST_VECTOR
    return memory[first : first + size].reshape(shape)
