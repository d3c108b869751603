"""The smoother 4253H-twice, with a signal in each SIMD lane and medians from minima and maxima.

A long signal goes in pieces that stay in the cache, and overlap by the smoother's reach.
"""

from libc.string cimport memcpy

from arguments cimport Arguments, Shape, bytes_of, export, leading_size
from magnitudes cimport any_outside
from simd cimport (
    DOUBLE_LANES, load_doubles, max_doubles, min_doubles, prefetch, store_doubles,
    transpose_doubles, vdouble
)

cdef enum:
    PIECE = 256
    REACH = 12  # twice 2 + 2 + 1 + 1

cdef struct Pair:
    vdouble low
    vdouble high

cdef struct Piece:
    const double* values
    double* out
    Py_ssize_t first  # of the values that this piece answers for
    Py_ssize_t end


cdef inline Pair in_order(vdouble a, vdouble b) noexcept nogil:
    return Pair(min_doubles(a, b), max_doubles(a, b))


cdef inline vdouble clamped(vdouble a, Pair ends) noexcept nogil:
    return max_doubles(ends.low, min_doubles(ends.high, a))


cdef inline vdouble median_of_3(vdouble a, vdouble b, vdouble c) noexcept nogil:
    return clamped(c, in_order(a, b))


cdef inline vdouble one_middle(Pair first, Pair second) noexcept nogil:
    """With `other_middle`, the two middle values of four, in either order."""
    return max_doubles(first.low, second.low)


cdef inline vdouble other_middle(Pair first, Pair second) noexcept nogil:
    return min_doubles(first.high, second.high)


cdef inline void smooth_once(
    const vdouble* y, Py_ssize_t n, vdouble* z, const double* needed_soon
) noexcept nogil:
    """Smooth three values or more; `z` may be `y`. Spans shrink towards the ends.

    Minima and maxima keep the adders busy, so means are sums of products, which the multipliers
    take. Their weights are powers of two, which round nothing.
    """
    cdef vdouble a, b, before = 0.25 * y[0] + 0.25 * y[1], after
    # Two neighbours are put in order once: they end one span, and later begin another.
    cdef Pair first = in_order(y[0], y[1]), second = in_order(y[1], y[2]), third, last
    cdef Py_ssize_t i
    z[0], z[n - 1] = y[0], y[n - 1]
    for i in range(1, n - 2):  # medians of 4, and of 2 of those
        last = in_order(y[i + 1], y[i + 2])
        after = 0.25 * one_middle(first, last) + 0.25 * other_middle(first, last)
        z[i] = before + after
        first, second, before = second, last, after
    z[n - 2] = before + 0.25 * (y[n - 2] + y[n - 1])

    first, second = in_order(z[0], z[1]), in_order(z[1], z[2])
    third = in_order(z[2], z[min(3, n - 1)])
    before, after = median_of_3(z[0], z[1], z[2]), median_of_3(z[n - 3], z[n - 2], z[n - 1])
    for i in range(2, n - 2):  # medians of 5
        last = in_order(z[i + 1], z[i + 2])
        z[i] = median_of_3(one_middle(first, last), other_middle(first, last), z[i])
        prefetch(needed_soon + i * DOUBLE_LANES)
        first, second, third = second, third, last
    z[1], z[n - 2] = before, after

    a = z[0]
    for i in range(1, n - 2, 2):  # medians of 3, of which two share a pair
        b, last = z[i + 1], in_order(z[i], z[i + 1])
        z[i], z[i + 1] = clamped(a, last), clamped(z[i + 2], last)
        a = b
    if n & 1:
        z[n - 2] = median_of_3(a, z[n - 2], z[n - 1])
    z[0], z[n - 1] = (
        median_of_3(z[0], z[1], 3.0 * z[1] - 2.0 * z[2]),
        median_of_3(z[n - 1], z[n - 2], 3.0 * z[n - 2] - 2.0 * z[n - 3]),
    )
    a = z[0]
    for i in range(1, n - 1):  # hanning
        a, z[i] = z[i], 0.25 * a + 0.25 * z[i + 1] + 0.5 * z[i]


cdef inline void store_pieces(
    const vdouble* smooth, const Piece* pieces, Py_ssize_t count
) noexcept nogil:
    """Write whole squares where all the pieces answer, and single values at their ends."""
    cdef vdouble square[DOUBLE_LANES]
    cdef Py_ssize_t first = 0, end = PIECE, i, lane, number
    for lane in range(count):
        first, end = max(first, pieces[lane].first), min(end, pieces[lane].end)
    cdef Py_ssize_t squares = max(end - first, 0) // DOUBLE_LANES
    for number in range(squares):
        i = first + number * DOUBLE_LANES
        for lane in range(DOUBLE_LANES):
            square[lane] = smooth[i + lane]
        transpose_doubles(square)
        for lane in range(DOUBLE_LANES):
            if lane < count:
                store_doubles(pieces[lane].out + i, square[lane])
    end = first + squares * DOUBLE_LANES
    for lane in range(count):
        for i in range(pieces[lane].first, min(first, pieces[lane].end)):
            pieces[lane].out[i] = (<const double*>&smooth[i])[lane]
        for i in range(end, pieces[lane].end):
            pieces[lane].out[i] = (<const double*>&smooth[i])[lane]


cdef bint smooth_pieces(
    const Piece* pieces, Py_ssize_t count, Py_ssize_t n, double largest
) noexcept nogil:
    """Return whether the values were in range. They are checked here, while in the cache."""
    cdef vdouble values[PIECE]
    cdef vdouble smooth[PIECE]
    cdef vdouble square[DOUBLE_LANES]
    cdef Py_ssize_t squares = n // DOUBLE_LANES, i, lane
    for i in range(squares):
        for lane in range(DOUBLE_LANES):
            square[lane] = load_doubles(pieces[min(lane, count - 1)].values + i * DOUBLE_LANES)
        transpose_doubles(square)
        for lane in range(DOUBLE_LANES):
            values[i * DOUBLE_LANES + lane] = square[lane]
    for i in range(squares * DOUBLE_LANES, n):
        for lane in range(DOUBLE_LANES):
            (<double*>&values[i])[lane] = pieces[min(lane, count - 1)].values[i]
    if any_outside(<double*>values, n * DOUBLE_LANES, largest):
        return False

    # Pieces are too short for the processor to notice and fetch by itself.
    smooth_once(values, n, smooth, pieces[0].out)
    for i in range(n):
        values[i] -= smooth[i]
    smooth_once(values, n, values, pieces[count - 1].values + n)

    for i in range(n):
        smooth[i] += values[i]
    store_pieces(smooth, pieces, count)
    return True


cdef int smooth_rows(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    cdef const double* values = <double*>arguments.source.data
    cdef double* out = <double*>arguments.out.data
    cdef Py_ssize_t length = arguments.source.columns, n = min(length, PIECE), count = 0
    cdef Py_ssize_t row, done, first, end
    cdef double largest = (<double*>arguments.settings)[0]
    cdef Piece pieces[DOUBLE_LANES]
    if length < 3:
        memcpy(out + start * length, values + start * length, (stop - start) * length * 8)
        return any_outside(values + start * length, (stop - start) * length, largest)
    for row in range(start, stop):
        done = 0
        while done < length:
            first = min(max(done - REACH, 0), length - n)
            end = n if first + n == length else n - REACH
            pieces[count] = Piece(
                values + row * length + first, out + row * length + first, done - first, end
            )
            count, done = count + 1, first + end
            if count == DOUBLE_LANES or (row + 1 == stop and done == length):
                if not smooth_pieces(pieces, count, n, largest):
                    return 1
                count = 0
    return 0


cdef Py_ssize_t measure(const Arguments* arguments, Shape* shape) noexcept nogil:
    return leading_size(shape, 1)


cdef bytes read_largest(given):
    cdef double largest = given
    return bytes_of(&largest, sizeof(largest))


smooth = export(read_largest, measure, smooth_rows)
