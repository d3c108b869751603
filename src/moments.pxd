# The mean and scatter matrix of a set of vectors. Matrices hold their lower triangle.

from libc.string cimport memset

from simd cimport LANES, load, splat, store, vectors_for, vfloat

cdef enum:
    TILE_ROWS = 9  # ring vectors have 8n + 1 dimensions, which leaves little of a tile unused

# A view of `moments_size(dims)` doubles.
cdef struct Moments:
    double* summed_trace  # of the scatter that was summed from vectors, and that this derives from
    double* mean
    double* scatter


cdef inline Py_ssize_t stride_for(Py_ssize_t dims) noexcept nogil:
    """The length of a padded vector or matrix row, the same on every CPU level."""
    return (dims + 15) // 16 * 16


cdef inline Py_ssize_t matrix_size(Py_ssize_t dims) noexcept nogil:
    return (dims + TILE_ROWS) * stride_for(dims)


cdef inline Py_ssize_t moments_size(Py_ssize_t dims) noexcept nogil:
    return 16 + stride_for(dims) + matrix_size(dims)


cdef inline Moments view_moments(double* memory, Py_ssize_t dims) noexcept nogil:
    return Moments(memory, memory + 16, memory + 16 + stride_for(dims))


cdef inline void add_gram(
    const float* rows, Py_ssize_t count, Py_ssize_t dims, double* gram
) noexcept nogil:
    """Add rows.T @ rows to `gram`. Reads up to TILE_ROWS values past the last row."""
    cdef Py_ssize_t stride = stride_for(dims), part, top, i, _row, lane
    cdef vfloat sums[TILE_ROWS]
    cdef vfloat values
    cdef float tile[TILE_ROWS][LANES]
    cdef const float* row
    for part in range(vectors_for(dims)):
        top = part * LANES
        while top < dims:
            for i in range(TILE_ROWS):
                sums[i] = splat(0)
            row = rows + top
            for _row in range(count):
                values = load(row + (part * LANES - top))
                for i in range(TILE_ROWS):
                    sums[i] += splat(row[i]) * values
                row += stride
            for i in range(TILE_ROWS):
                store(tile[i], sums[i])
            for i in range(TILE_ROWS):
                for lane in range(LANES):
                    gram[(top + i) * stride + part * LANES + lane] += tile[i][lane]
            top += TILE_ROWS


cdef inline double trace(const double* matrix, Py_ssize_t dims) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(dims):
        total += matrix[i * (stride_for(dims) + 1)]
    return total


cdef inline void clear(double* matrix, Py_ssize_t dims) noexcept nogil:
    memset(matrix, 0, matrix_size(dims) * sizeof(double))


cdef inline bint subtract(
    Moments whole, Py_ssize_t count, Moments part, Py_ssize_t part_count, Py_ssize_t dims,
    Moments rest,
) noexcept nogil:
    """Derive the moments of the rest of a set. Return False if too many digits cancelled."""
    cdef Py_ssize_t stride = stride_for(dims), i, j
    cdef double ratio = <double>part_count / (count - part_count), between
    for i in range(dims):
        rest.mean[i] = whole.mean[i] + ratio * (whole.mean[i] - part.mean[i])
        between = ratio * count * (whole.mean[i] - part.mean[i])
        for j in range(i + 1):
            rest.scatter[i * stride + j] = (
                whole.scatter[i * stride + j] - part.scatter[i * stride + j]
                - between * (whole.mean[j] - part.mean[j])
            )
    rest.summed_trace[0] = whole.summed_trace[0]
    return trace(rest.scatter, dims) > whole.summed_trace[0] / 100
