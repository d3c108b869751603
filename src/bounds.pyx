"""One pass over an array to see that its values are in range."""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int32_t, int64_t

from arguments cimport Array, RangeCheck, array_of, data_of
from magnitudes cimport any_outside


cdef bint check_floats(const Array* values, double limit) noexcept nogil:
    if values.item_size == sizeof(float):
        return any_outside(<float*>values.data, values.size, <float>limit)
    return any_outside(<double*>values.data, values.size, limit)


def exceeds(values, double limit):
    """Tell whether float32 or float64 values hold NaN, or a magnitude past the limit."""
    cdef Array array = array_of(values, NULL)
    cdef bint outside
    with nogil:
        outside = check_floats(&array, limit)
    return outside


def narrow_indices(values, out, int64_t least, int64_t most):
    """Copy int64 values to an int32 array, and tell whether all were from `least` to `most`."""
    cdef Array array = array_of(values, NULL)
    cdef const int64_t* wide = <int64_t*>array.data
    cdef int32_t* narrow = <int32_t*>data_of(out)
    cdef int64_t outside = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(array.size):
            outside |= (wide[i] < least) | (wide[i] > most)
            narrow[i] = <int32_t>wide[i]
    return outside == 0


range_check = PyCapsule_New(<void*><RangeCheck>check_floats, "faceage_core.RangeCheck", NULL)
