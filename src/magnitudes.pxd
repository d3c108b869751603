from cython cimport floating
from libc.math cimport fabs, fabsf


cdef inline bint any_outside(
    const floating* values, Py_ssize_t count, floating limit
) noexcept nogil:
    """Tell whether the values hold NaN, or a magnitude past the limit."""
    cdef int outside = 0
    cdef Py_ssize_t i
    for i in range(count):
        if floating is float:
            outside |= not fabsf(values[i]) <= limit
        else:
            outside |= not fabs(values[i]) <= limit
    return outside
