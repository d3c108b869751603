"""One pass over an array to see that its values are in range."""

from cython cimport floating
from libc.math cimport fabs, fabsf
from libc.stdint cimport int32_t, int64_t

from arguments cimport Argument, export


cdef bint any_outside(const floating* values, Py_ssize_t count, floating limit) noexcept nogil:
    cdef int outside = 0
    cdef Py_ssize_t i
    for i in range(count):
        if floating is float:
            outside |= not fabsf(values[i]) <= limit
        else:
            outside |= not fabs(values[i]) <= limit
    return outside


cdef int check_floats(const Argument* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Takes float32 or float64 values and a limit. Refuses NaN and any greater magnitude."""
    cdef double limit = arguments[1].real
    if arguments[0].item_size == sizeof(float):
        return any_outside(<float*>arguments[0].data + start, stop - start, <float>limit)
    return any_outside(<double*>arguments[0].data + start, stop - start, limit)


cdef int copy_indices(const Argument* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Takes int64 values, their int32 copy, and the least and the most that they may be."""
    cdef const int64_t* values = <int64_t*>arguments[0].data
    cdef int32_t* out = <int32_t*>arguments[1].data
    cdef int64_t least = arguments[2].whole, most = arguments[3].whole, outside = 0
    cdef Py_ssize_t i
    for i in range(start, stop):
        outside |= (values[i] < least) | (values[i] > most)
        out[i] = <int32_t>values[i]
    return outside != 0


floats, indices = export(check_floats), export(copy_indices)
