# The K nearest templates of LANES points at once.
#
# Templates are sorted by x, and the points of one vector are close in x. The search walks outwards
# from them and stops when the gap in x alone exceeds every lane's Kth distance.

from libc.math cimport INFINITY

from simd cimport any_less, if_less, splat, vfloat, vmax, vmin

cdef struct Point:
    float x
    float y

cdef struct Neighbour:
    vfloat square  # of the distance
    vfloat x
    vfloat y


cdef inline vfloat squared_length(vfloat x, vfloat y) noexcept nogil:
    return x * x + y * y


cdef inline void insert(
    Neighbour* nearest, Py_ssize_t k, vfloat square, vfloat x, vfloat y
) noexcept nogil:
    cdef Neighbour held
    cdef Py_ssize_t rank
    for rank in range(k):
        held = nearest[rank]
        nearest[rank].square = vmin(square, held.square)
        nearest[rank].x = if_less(square, held.square, x, held.x)
        nearest[rank].y = if_less(square, held.square, y, held.y)
        x = if_less(square, held.square, held.x, x)
        y = if_less(square, held.square, held.y, y)
        square = vmax(square, held.square)


cdef inline Py_ssize_t first_right_of(
    const Point* templates, Py_ssize_t count, float x
) noexcept nogil:
    cdef Py_ssize_t low = 0, half
    while count > 1:
        half = count // 2
        low += half if templates[low + half - 1].x <= x else 0
        count -= half
    return low


cdef inline void find_nearest(
    const Point* templates, Py_ssize_t count, vfloat x, vfloat y, float middle_x,
    Neighbour* nearest, Py_ssize_t k,
) noexcept nogil:
    """Replace `nearest` by the k nearest templates, in order.

    On entry it holds k different templates, or points at infinity. The farthest of them bounds the
    search, so the last epoch's neighbours spare nearly all the work of sorting.
    """
    cdef vfloat bound = splat(0), square, gap
    cdef Py_ssize_t start = first_right_of(templates, count, middle_x), rank, side, step, i
    for rank in range(k):
        bound = vmax(bound, squared_length(nearest[rank].x - x, nearest[rank].y - y))
        nearest[rank].square = splat(INFINITY)
    bound = bound * splat(1.0001) + splat(1e-30)  # the farthest itself must pass
    for side in range(2):
        step, i = 1 - 2 * side, start - side
        while 0 <= i < count:
            gap = splat(templates[i].x) - x
            square = squared_length(gap, splat(templates[i].y) - y)
            if any_less(square, bound):
                insert(nearest, k, square, splat(templates[i].x), splat(templates[i].y))
                bound = vmin(bound, nearest[k - 1].square)
            elif i % 8 == 0:
                gap = vmax(gap * splat(step), splat(0))
                if not any_less(gap * gap, bound):
                    break
            i += step
