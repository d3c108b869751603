# Working memory of one kernel call: zeroed, aligned for any vector, and freed all at once.

from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc, free

cdef enum:
    CACHE_LINE = 64

cdef struct Scratch:
    void* newest  # each block starts with a pointer to the one before it


cdef inline void* take(Scratch* scratch, size_t size) except NULL nogil:
    cdef void** block = <void**>calloc(size + CACHE_LINE, 1)
    if block == NULL:
        with gil:
            raise MemoryError(f"cannot allocate {size} bytes of working memory")
    block[0] = scratch.newest
    scratch.newest = block
    return <void*>((<uintptr_t>block + CACHE_LINE) // CACHE_LINE * CACHE_LINE)


cdef inline float* take_floats(Scratch* scratch, size_t count) except NULL nogil:
    return <float*>take(scratch, count * sizeof(float))


cdef inline void release(Scratch* scratch) noexcept nogil:
    cdef void* block
    while scratch.newest != NULL:
        block = scratch.newest
        scratch.newest = (<void**>block)[0]
        free(block)
