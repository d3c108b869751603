# The K nearest templates of LANES points at once.
#
# Templates are sorted by x, and the points of one vector are close in x. The search walks outwards
# from them and stops when the gap in x alone exceeds every lane's Kth distance. It keeps the last
# epoch's neighbours, so only the few templates that displace one cost more than a comparison.

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy

from simd cimport LANES, any_less, if_lanes, lanes_less, splat, vfloat, vmax

cdef enum:
    STRIDE = 8  # templates between two looks at whether the walk may stop

cdef struct Point:
    float x
    float y

cdef struct Neighbour:
    vfloat square  # of the distance
    vfloat x
    vfloat y
    vfloat index   # its bits are the template's number

cdef struct Templates:
    const Point* points
    Py_ssize_t count
    uint16_t* holders  # the lanes that have each template, or `nobody`; zero between searches
    uint32_t* held     # (k, LANES): the neighbours at the start of a search


cdef inline vfloat squared_length(vfloat x, vfloat y) noexcept nogil:
    return x * x + y * y


cdef inline vfloat as_lanes(uint32_t index) noexcept nogil:
    cdef uint32_t indices[LANES]
    cdef vfloat lanes
    cdef int lane
    for lane in range(LANES):
        indices[lane] = index
    memcpy(&lanes, indices, sizeof(vfloat))
    return lanes


cdef inline Neighbour nobody(const Templates* templates) noexcept nogil:
    return Neighbour(splat(0), splat(1e18), splat(0), as_lanes(templates.count))


cdef inline vfloat displace(
    Neighbour* nearest, Py_ssize_t k, vfloat bound, int lanes, Neighbour new
) noexcept nogil:
    """Put `new` in place of the farthest neighbour in these lanes, and return the new farthest."""
    cdef vfloat farthest = splat(0)
    cdef Py_ssize_t rank
    cdef int here
    for rank in range(k):
        here = lanes & ~lanes_less(nearest[rank].square, bound)
        lanes ^= here  # of several that are farthest, only one goes
        nearest[rank] = Neighbour(
            if_lanes(here, new.square, nearest[rank].square),
            if_lanes(here, new.x, nearest[rank].x),
            if_lanes(here, new.y, nearest[rank].y),
            if_lanes(here, new.index, nearest[rank].index),
        )
        farthest = vmax(farthest, nearest[rank].square)
    return farthest


cdef inline Py_ssize_t first_right_of(const Templates* templates, float x) noexcept nogil:
    cdef Py_ssize_t low = 0, count = templates.count, half
    while count > 1:
        half = count // 2
        low += half if templates.points[low + half - 1].x <= x else 0
        count -= half
    return low


cdef inline void find_nearest(
    const Templates* templates, vfloat x, vfloat y, Neighbour* nearest, Py_ssize_t k
) noexcept nogil:
    """Replace `nearest`, which holds k different templates or `nobody`, by the k nearest."""
    cdef const Point* points = templates.points
    cdef uint16_t* holders = templates.holders
    cdef uint32_t* held = templates.held
    cdef vfloat bound = splat(0), square, gap
    cdef Py_ssize_t start = first_right_of(templates, (<float*>&x)[LANES // 2])
    cdef Py_ssize_t rank, side, first, end, i
    cdef int lanes, lane
    for rank in range(k):
        nearest[rank].square = squared_length(nearest[rank].x - x, nearest[rank].y - y)
        bound = vmax(bound, nearest[rank].square)
        memcpy(held + rank * LANES, &nearest[rank].index, sizeof(vfloat))
    for lane in range(LANES):
        for rank in range(k):
            holders[held[rank * LANES + lane]] |= 1 << lane
    for side in range(2):
        first = end = start
        while (first > 0) if side else (end < templates.count):
            if side:
                first, end = max(first - STRIDE, 0), first
            else:
                first, end = end, min(end + STRIDE, templates.count)
            for i in range(first, end):
                square = squared_length(splat(points[i].x) - x, splat(points[i].y) - y)
                lanes = lanes_less(square, bound) & ~holders[i]
                if lanes:
                    bound = displace(
                        nearest, k, bound, lanes,
                        Neighbour(square, splat(points[i].x), splat(points[i].y), as_lanes(i)),
                    )
            gap = x - splat(points[first].x) if side else splat(points[end - 1].x) - x
            gap = vmax(gap, splat(0))
            if not any_less(gap * gap, bound):
                break
    for i in range(k * LANES):
        holders[held[i]] = 0
