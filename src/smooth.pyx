"""The smoother 4253H-twice. Medians are networks of minima and maxima, so every loop vectorises.

A long signal goes in pieces that stay in the cache. They overlap by the smoother's reach.
"""

from libc.string cimport memcpy

from arguments cimport Argument, export

cdef enum:
    PIECE = 512
    REACH = 16  # at least twice 2 + 2 + 1 + 1, and the end rule's two more


cdef inline double median_of_3(double a, double b, double c) noexcept nogil:
    return max(min(a, b), min(max(a, b), c))


cdef inline double lower_middle(double a, double b, double c, double d) noexcept nogil:
    """With `upper_middle`, the two middle values of four, in either order."""
    return max(min(a, b), min(c, d))


cdef inline double upper_middle(double a, double b, double c, double d) noexcept nogil:
    return min(max(a, b), max(c, d))


cdef void smooth_once(const double* y, Py_ssize_t n, double* out) noexcept nogil:
    """Medians of 4, 2, 5 and 3, the end rule, and hanning. Needs three values or more."""
    cdef double a[PIECE + 1]
    cdef double b[PIECE + 1]
    cdef Py_ssize_t i
    # a[i] is twice the median between values i - 1 and i. Spans shrink towards the ends.
    a[1], a[n - 1] = y[0] + y[1], y[n - 2] + y[n - 1]
    for i in range(2, n - 1):
        a[i] = (
            lower_middle(y[i - 2], y[i - 1], y[i], y[i + 1])
            + upper_middle(y[i - 2], y[i - 1], y[i], y[i + 1])
        )
    b[0], b[n - 1] = y[0], y[n - 1]
    for i in range(1, n - 1):
        b[i] = 0.25 * (a[i] + a[i + 1])

    a[0], a[n - 1] = b[0], b[n - 1]
    a[1], a[n - 2] = median_of_3(b[0], b[1], b[2]), median_of_3(b[n - 3], b[n - 2], b[n - 1])
    for i in range(2, n - 2):
        a[i] = median_of_3(
            lower_middle(b[i - 2], b[i - 1], b[i + 1], b[i + 2]),
            upper_middle(b[i - 2], b[i - 1], b[i + 1], b[i + 2]),
            b[i],
        )
    for i in range(1, n - 1):
        b[i] = median_of_3(a[i - 1], a[i], a[i + 1])
    out[0] = median_of_3(b[0], b[1], 3 * b[1] - 2 * b[2])
    out[n - 1] = median_of_3(b[n - 1], b[n - 2], 3 * b[n - 2] - 2 * b[n - 3])
    b[0], b[n - 1] = out[0], out[n - 1]
    for i in range(1, n - 1):
        out[i] = 0.25 * (b[i - 1] + b[i + 1]) + 0.5 * b[i]


cdef void smooth_twice(const double* y, Py_ssize_t length, double* out) noexcept nogil:
    cdef double smooth[PIECE]
    cdef double rough[PIECE]
    cdef Py_ssize_t done = 0, first, n, end, i
    if length < 3:
        memcpy(out, y, length * sizeof(double))
        return
    while done < length:
        first = max(done - REACH, 0)
        n = min(length - first, PIECE)
        smooth_once(y + first, n, smooth)
        for i in range(n):
            rough[i] = y[first + i] - smooth[i]
        smooth_once(rough, n, rough)
        end = n if first + n == length else n - REACH
        for i in range(done - first, end):
            out[first + i] = smooth[i] + rough[i]
        done = first + end


cdef int smooth_rows(const Argument* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    cdef Py_ssize_t length = arguments[0].columns, row
    for row in range(start, stop):
        smooth_twice(
            <double*>arguments[0].data + row * length, length,
            <double*>arguments[1].data + row * length,
        )
    return 0


smooth = export(smooth_rows)
