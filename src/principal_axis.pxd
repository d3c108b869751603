from libc.math cimport fabs, sqrt
from libc.string cimport memset

from moments cimport add_gram, clear, stride_for, trace

cdef enum:
    MAX_SQUARINGS = 24


cdef inline void principal_axis(
    const double* scatter, Py_ssize_t dims, float* power, double* square, float* axis
) noexcept nogil:
    """Square a scatter matrix until only its leading eigenvector is left in it.

    The axis has unit length, and its largest component is positive. `power` and `square` are
    working matrices.
    """
    cdef double total = trace(scatter, dims), norm = 0
    cdef Py_ssize_t stride = stride_for(dims), i, j, best = 0, _round
    cdef float value
    memset(axis, 0, dims * sizeof(float))
    if not total > 0:
        axis[0] = 1
        return
    for _round in range(MAX_SQUARINGS):
        for i in range(dims):
            for j in range(i + 1):
                value = scatter[i * stride + j] * (1 / total)
                # Entries this small would square to denormals.
                power[i * stride + j] = power[j * stride + i] = value if fabs(value) > 1e-15 else 0
        clear(square, dims)
        add_gram(power, dims, dims, square)
        scatter, total = square, trace(square, dims)
        if total > 0.9995:  # the other eigenvalues were under 3e-4, so are now under rounding
            break
    for i in range(dims):
        if square[i * (stride + 1)] > square[best * (stride + 1)]:
            best = i
    for i in range(dims):
        axis[i] = square[max(i, best) * stride + min(i, best)]
        norm += axis[i] * axis[i]
    for i in range(dims):
        axis[i] /= sqrt(norm)
