# Cython takes the vector types for scalars, so their arithmetic reaches C as written.

cdef extern from "simd.h" nogil:
    enum:
        LANES
        DOUBLE_LANES

    ctypedef float vfloat
    ctypedef double vdouble

    vfloat load(const float* source)
    void store(float* target, vfloat v)
    vdouble load_doubles(const double* source)
    void store_doubles(double* target, vdouble v)
    vfloat splat(float x)
    vfloat if_less(vfloat a, vfloat b, vfloat x, vfloat y)
    bint any_less(vfloat a, vfloat b)
    vfloat vabs(vfloat v)
    vfloat vmin(vfloat a, vfloat b)
    vfloat vmax(vfloat a, vfloat b)
    vfloat vsqrt(vfloat v)
    vdouble sqrt_doubles(vdouble v)
    vfloat add_to_exponent(vfloat v, vfloat exponent)
    void transpose(vfloat* rows)
    void transpose_doubles(vdouble* rows)
    vfloat sum_each(vfloat* rows)
    float sum_lanes(vfloat v)
    void prefetch "__builtin_prefetch"(const void* address)


cdef inline Py_ssize_t vectors_for(Py_ssize_t floats) noexcept nogil:
    return (floats + LANES - 1) // LANES


cdef inline Py_ssize_t padded(Py_ssize_t floats) noexcept nogil:
    return vectors_for(floats) * LANES


cdef inline void interleave(
    const float* planes, Py_ssize_t plane_stride, Py_ssize_t dims, Py_ssize_t count,
    float* rows, Py_ssize_t row_stride,
) noexcept nogil:
    """Turn `dims` planes of `count` values into `count` rows of `dims` values.

    Reads and writes whole squares: both buffers need room for padded `dims` and `count`.
    """
    cdef vfloat square[LANES]
    cdef Py_ssize_t v, part, lane
    for v in range(vectors_for(count)):
        # Last dimensions first, so that what spills past a row is overwritten by the next.
        for part in reversed(range(vectors_for(dims))):
            for lane in range(LANES):
                square[lane] = load(planes + (part * LANES + lane) * plane_stride + v * LANES)
            transpose(square)
            for lane in range(LANES):
                store(rows + (v * LANES + lane) * row_stride + part * LANES, square[lane])
