# The leading eigenvector of a scatter matrix. Rows and matrices are padded to whole vectors.

from libc.math cimport fabs, sqrt
from libc.string cimport memset

from simd cimport LANES, splat, vfloat

cdef enum:
    TILE_ROWS = 8
    MAX_SQUARINGS = 24


cdef inline void add_gram(
    const float* rows, Py_ssize_t count, Py_ssize_t dims, Py_ssize_t stride, double* gram
) noexcept nogil:
    """Add rows.T @ rows to the upper triangle of `gram`, and to some entries below it."""
    cdef vfloat sums[TILE_ROWS]
    cdef vfloat values
    cdef const float* row
    cdef Py_ssize_t top = 0, part, i, _r, lane
    while top < dims:
        for part in range(top // LANES, (dims + LANES - 1) // LANES):
            for i in range(TILE_ROWS):
                sums[i] = splat(0)
            row = rows
            for _r in range(count):
                values = (<vfloat*>row)[part]
                for i in range(TILE_ROWS):
                    sums[i] += splat(row[top + i]) * values
                row += stride
            for i in range(TILE_ROWS):
                for lane in range(LANES):
                    gram[(top + i) * stride + part * LANES + lane] += (<float*>&sums[i])[lane]
        top += TILE_ROWS


cdef inline double trace(const double* matrix, Py_ssize_t dims, Py_ssize_t stride) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(dims):
        total += matrix[i * (stride + 1)]
    return total


cdef inline void principal_axis(
    double* scatter, float* power, Py_ssize_t dims, Py_ssize_t stride, float* axis
) noexcept nogil:
    """Square the upper triangle `scatter` until only its leading eigenvector is left in it.

    The axis has unit length, and its largest component is positive.
    """
    cdef double total = trace(scatter, dims, stride), norm = 0
    cdef Py_ssize_t i, j, best = 0, _round
    cdef float value
    memset(axis, 0, dims * sizeof(float))
    if not total > 0:
        axis[0] = 1
        return
    for _round in range(MAX_SQUARINGS):
        for i in range(dims):
            for j in range(i, dims):
                value = scatter[i * stride + j] * (1 / total)
                # Entries this small would square to denormals.
                power[i * stride + j] = power[j * stride + i] = value if fabs(value) > 1e-15 else 0
        memset(scatter, 0, stride * stride * sizeof(double))
        add_gram(power, dims, dims, stride, scatter)
        total = trace(scatter, dims, stride)
        if total > 0.9995:  # the other eigenvalues were under 3e-4, so are now under rounding
            break
    for i in range(dims):
        if scatter[i * (stride + 1)] > scatter[best * (stride + 1)]:
            best = i
    for i in range(dims):
        axis[i] = scatter[min(i, best) * stride + max(i, best)]
        norm += axis[i] * axis[i]
    for i in range(dims):
        axis[i] /= sqrt(norm)
