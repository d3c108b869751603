# Comparing one interpolated neighbour with each of a run of centres.

from cython cimport floating
from libc.stdint cimport uint32_t


cdef inline void add_point(
    const floating* centres, Py_ssize_t count, const Py_ssize_t* offsets, const double* weights,
    uint32_t bit, uint32_t* patterns,
) noexcept nogil:
    """Set `bit` wherever the mix of four samples is at least as bright as the centre."""
    cdef const floating* a = centres + offsets[0]
    cdef const floating* b = centres + offsets[1]
    cdef const floating* c = centres + offsets[2]
    cdef const floating* d = centres + offsets[3]
    cdef floating wa = weights[0], wb = weights[1], wc = weights[2], wd = weights[3]
    cdef floating centre, rise
    cdef Py_ssize_t i
    if a == d:
        for i in range(count):
            patterns[i] |= bit if a[i] >= centres[i] else 0
        return
    for i in range(count):
        # Differences first, and mirror-image corners paired, so that true ties come out as 0.
        centre = centres[i]
        rise = (
            (wb * (b[i] - centre) + wc * (c[i] - centre))
            + (wa * (a[i] - centre) + wd * (d[i] - centre))
        )
        patterns[i] |= bit if rise >= 0 else 0
