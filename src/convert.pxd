from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from simd cimport LANES, load_bytes, store

cdef enum:
    BLOCK = 32

# Two lists, so that Cython builds every pair.
ctypedef fused source_t:
    uint8_t
    uint16_t
    uint32_t
    float
    double

ctypedef fused target_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double


cdef inline void convert(const source_t* source, target_t* target, Py_ssize_t count) noexcept nogil:
    """Copy a short row. The last block overlaps the one before it, to spare a scalar tail."""
    cdef Py_ssize_t i, first, x
    if count < BLOCK:
        for x in range(count):
            target[x] = <target_t>source[x]
        return
    for i in range((count + BLOCK - 1) // BLOCK):
        first = min(i * BLOCK, count - BLOCK)
        if source_t is target_t:
            memcpy(target + first, source + first, BLOCK * sizeof(source_t))
        elif source_t is uint8_t and target_t is float:
            # Bytes may overlap anything, so compilers would convert them one at a time.
            for x in range(BLOCK // LANES):
                store(target + first + x * LANES, load_bytes(source + first + x * LANES))
        else:
            for x in range(BLOCK):
                target[first + x] = <target_t>source[first + x]
