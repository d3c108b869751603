# Bilinear samples on rings around every pixel of a row.

from libc.stdint cimport int32_t

from simd cimport LANES, load, splat, store, vectors_for, vfloat

cdef struct Rings:
    Py_ssize_t points
    Py_ssize_t reach
    const int32_t* corners  # (points, 4): near y, far y, near x, far x
    const float* weights    # (points, 4)


cdef inline void sample_rings(
    const Rings* rings, float** window, Py_ssize_t columns, float* planes, Py_ssize_t plane_stride
) noexcept nogil:
    cdef float** rows = window + rings.reach
    cdef const int32_t* corners
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef const float* d
    cdef float* plane
    cdef vfloat wa, wb, wc, wd
    cdef Py_ssize_t point, v, x
    for point in range(rings.points):
        corners, plane = rings.corners + 4 * point, planes + point * plane_stride
        a = rows[corners[0]] + rings.reach + corners[2]
        d = rows[corners[1]] + rings.reach + corners[3]
        if a == d:
            for v in range(vectors_for(columns)):
                x = v * LANES
                store(plane + x, load(a + x))
            continue
        b = rows[corners[0]] + rings.reach + corners[3]
        c = rows[corners[1]] + rings.reach + corners[2]
        wa, wb = splat(rings.weights[4 * point]), splat(rings.weights[4 * point + 1])
        wc, wd = splat(rings.weights[4 * point + 2]), splat(rings.weights[4 * point + 3])
        for v in range(vectors_for(columns)):
            x = v * LANES
            store(
                plane + x,
                wa * load(a + x) + wb * load(b + x) + wc * load(c + x) + wd * load(d + x),
            )
