"""One pass over an array to see that its values are in range."""

cimport numpy as cnp
from cython cimport floating
from libc.math cimport fabs, fabsf

cnp.import_array()


cdef bint all_within(const floating* values, Py_ssize_t count, floating limit) noexcept nogil:
    cdef int outside = 0
    cdef Py_ssize_t i
    for i in range(count):
        if floating is float:
            outside |= not fabsf(values[i]) <= limit
        else:
            outside |= not fabs(values[i]) <= limit
    return not outside


def within(cnp.ndarray array, double limit):
    """Whether a packed float32 or float64 array holds no NaN and no magnitude over `limit`."""
    cdef void* values = cnp.PyArray_DATA(array)
    cdef Py_ssize_t count = cnp.PyArray_SIZE(array)
    cdef bint single = cnp.PyArray_ITEMSIZE(array) == sizeof(float), result
    with nogil:
        if single:
            result = all_within(<float*>values, count, <float>limit)
        else:
            result = all_within(<double*>values, count, limit)
    return result
