# Cython takes the vector types for scalars, so their arithmetic reaches C as written.

from libc.stdint cimport int32_t, uint8_t


cdef extern from "simd.h" nogil:
    enum:
        LANES
        DOUBLE_LANES
        REGISTERS

    ctypedef float vfloat
    ctypedef double vdouble
    ctypedef int vint
    ctypedef int vshort

    vfloat load(const float* source)
    vfloat load_bytes(const uint8_t* source)
    void store(float* target, vfloat v)
    vdouble load_doubles(const double* source)
    vdouble load_doubles_once(const vdouble* source)
    void store_doubles(double* target, vdouble v)
    vfloat splat(float x)
    vdouble splat_doubles(double x)
    vfloat first_lane(float x)
    vfloat pick(vfloat values, const int32_t* picks)
    int store_lanes(void* target, int lanes, vfloat v)
    vfloat splat_eights(const float* values)
    vfloat eight_further(vfloat a, vfloat b)
    vint splat_ints(int32_t x)
    void store_ints(int32_t* target, vint v)
    vint ones_if_less(vfloat a, vfloat b)
    vfloat look_up(const float* table, int size, vint index)
    vfloat if_less(vfloat a, vfloat b, vfloat x, vfloat y)
    bint any_less(vfloat a, vfloat b)
    int lanes_less(vfloat a, vfloat b)
    vfloat vabs(vfloat v)
    vfloat vmin(vfloat a, vfloat b)
    vfloat vmax(vfloat a, vfloat b)
    vfloat vsqrt(vfloat v)
    vdouble min_doubles(vdouble a, vdouble b)
    vdouble max_doubles(vdouble a, vdouble b)
    vdouble sqrt_doubles(vdouble v)
    vfloat add_to_exponent(vfloat v, vfloat exponent)
    void transpose(vfloat* rows)
    void transpose_doubles(vdouble* rows)
    vfloat sum_each(const vfloat* rows)
    float sum_lanes(vfloat v)
    vint bits_of(vfloat v)
    vfloat from_bits(vint bits)
    vfloat inverse_sqrt(vfloat v)
    vshort load_byte_pairs(const void* source)
    void store_byte_pairs(void* target, vshort v)
    vshort splat_shorts(int x)
    vshort high_bytes(vshort v)
    vshort times_fraction(vshort v, int numerator)
    int count_bits "__builtin_popcount"(int bits)
    int lowest_bit "__builtin_ctz"(int bits)
    int leading_zeros "__builtin_clz"(int bits)
    void prefetch "__builtin_prefetch"(const void* address)


cdef inline Py_ssize_t vectors_for(Py_ssize_t floats) noexcept nogil:
    return (floats + LANES - 1) // LANES


cdef inline Py_ssize_t padded(Py_ssize_t floats) noexcept nogil:
    return vectors_for(floats) * LANES


cdef inline vfloat power_of_two(vfloat x) noexcept nogil:
    """For x from -125 to 125."""
    # Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
    cdef vfloat whole = x + splat(12582912)
    cdef vfloat fraction = x - (whole - splat(12582912))
    # A minimax fit of 2^x on -0.5..0.5, to 3e-6.
    cdef vfloat power = splat(0.009582873) * fraction + splat(0.055906481)
    power = power * fraction + splat(0.240240986)
    power = power * fraction + splat(0.693124187)
    return add_to_exponent(power * fraction + splat(1), whole)


cdef inline vfloat first_lanes(Py_ssize_t count) noexcept nogil:
    """One in the first `count` lanes, and zero in the rest."""
    cdef float numbers[LANES]
    cdef Py_ssize_t lane
    for lane in range(LANES):
        numbers[lane] = lane
    return if_less(load(numbers), splat(min(count, LANES)), splat(1), splat(0))


cdef inline void transpose_matrix(
    const float* source, Py_ssize_t source_stride, Py_ssize_t rows, Py_ssize_t columns,
    float* target, Py_ssize_t target_stride, const vfloat* scales,
) noexcept nogil:
    """Transpose `rows` x `columns` values, multiplying each column by its scale if there are any.

    Reads and writes whole squares: both buffers need room for padded `rows` and `columns`. A
    target row spills into the next only if it is shorter than a vector.
    """
    cdef vfloat square[LANES]
    cdef vfloat scale
    cdef float* row
    cdef Py_ssize_t v, part, first, lane
    for v in range(vectors_for(columns)):
        scale = scales[v] if scales else splat(1)
        for part in range(vectors_for(rows)):
            first = min(part * LANES, max(target_stride - LANES, 0))
            for lane in range(LANES):
                square[lane] = scale * load(source + (first + lane) * source_stride + v * LANES)
            transpose(square)
            row = target + v * LANES * target_stride + first
            for lane in range(LANES):
                store(row, square[lane])
                row += target_stride
