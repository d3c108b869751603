"""K-closest matching: a scale and a shift for each axis that bring points close to templates.

The descent works on standard scores of the points, and on templates centred and divided by one
spread for both axes. One learning rate then suits any units, and single precision is enough.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport qsort

from neighbours cimport Neighbour, Point, find_nearest
from scratch cimport Scratch, release, take, take_floats
from simd cimport LANES, padded, splat, sum_lanes, vectors_for, vfloat, vmax, vsqrt

cdef struct Settings:
    Py_ssize_t k
    Py_ssize_t epochs
    double learning_rate
    double min_spread

cdef struct Cloud:
    const double* coordinates
    Py_ssize_t count
    double mean[2]
    double spread[2]

cdef struct Problem:
    Point* templates
    Py_ssize_t template_count
    float* x
    float* y
    float* share  # of the mean, for each point; 0 in the padding
    Py_ssize_t count
    Neighbour* nearest

cdef struct Mapping:
    double scale[2]
    double shift[2]


cdef Cloud describe(const double* coordinates, Py_ssize_t count) noexcept nogil:
    cdef Cloud cloud
    cdef Py_ssize_t axis, i
    cdef double total, offset
    cloud.coordinates, cloud.count = coordinates, count
    for axis in range(2):
        total = 0
        for i in range(count):  # about the first point, so that equal points have no spread at all
            total += coordinates[2 * i + axis] - coordinates[axis]
        cloud.mean[axis] = coordinates[axis] + total / count
        total = 0
        for i in range(count):
            offset = coordinates[2 * i + axis] - cloud.mean[axis]
            total += offset * offset
        cloud.spread[axis] = sqrt(total / count)
    return cloud


cdef int by_x(const void* first, const void* second) noexcept nogil:
    cdef float a = (<Point*>first).x, b = (<Point*>second).x
    return (a > b) - (a < b)


cdef Point* standardize(
    const Cloud* cloud, double x_unit, double y_unit, Scratch* scratch
) except NULL nogil:
    """Centre, divide and sort by x."""
    cdef Point* points = <Point*>take(scratch, cloud.count * sizeof(Point))
    cdef Py_ssize_t i
    for i in range(cloud.count):
        points[i].x = (cloud.coordinates[2 * i] - cloud.mean[0]) / (x_unit or 1)
        points[i].y = (cloud.coordinates[2 * i + 1] - cloud.mean[1]) / (y_unit or 1)
    qsort(points, cloud.count, sizeof(Point), by_x)
    return points


cdef int set_up(
    Problem* problem, const Cloud* points, const Cloud* templates, double unit, Py_ssize_t k,
    Scratch* scratch,
) except -1 nogil:
    cdef Point* scores = standardize(points, points.spread[0], points.spread[1], scratch)
    cdef Py_ssize_t count = points.count, i
    problem.templates = standardize(templates, unit, unit, scratch)
    problem.template_count, problem.count = templates.count, count
    problem.x = take_floats(scratch, padded(count))
    problem.y = take_floats(scratch, padded(count))
    problem.share = take_floats(scratch, padded(count))
    problem.nearest = <Neighbour*>take(scratch, vectors_for(count) * k * sizeof(Neighbour))
    for i in range(padded(count)):
        problem.x[i], problem.y[i] = scores[min(i, count - 1)].x, scores[min(i, count - 1)].y
        problem.share[i] = 1.0 / (count * k) if i < count else 0
    for i in range(vectors_for(count) * k):
        problem.nearest[i].x = splat(INFINITY)
    return 0


cdef double mean_distance(
    const Problem* problem, Py_ssize_t k, const Mapping* mapping, Mapping* gradient
) noexcept nogil:
    """Equation 7.4 of the thesis over the number of its terms, with its gradient."""
    cdef vfloat zero = splat(0), u, v, x, y, share, distance, weight, pull_x, pull_y
    cdef vfloat total = zero, scale_x = zero, scale_y = zero, shift_x = zero, shift_y = zero
    cdef Neighbour* nearest = problem.nearest
    cdef Py_ssize_t i, rank
    for i in range(vectors_for(problem.count)):
        u, v, share = (<vfloat*>problem.x)[i], (<vfloat*>problem.y)[i], (<vfloat*>problem.share)[i]
        x = u * splat(mapping.scale[0]) + splat(mapping.shift[0])
        y = v * splat(mapping.scale[1]) + splat(mapping.shift[1])
        find_nearest(
            problem.templates, problem.template_count, x, y, (<float*>&x)[LANES // 2], nearest, k
        )
        pull_x = pull_y = zero
        for rank in range(k):
            distance = vsqrt(nearest[rank].square)
            weight = share / vmax(distance, splat(1e-4))  # a point on a template stays there
            total += share * distance
            pull_x += weight * (x - nearest[rank].x)
            pull_y += weight * (y - nearest[rank].y)
        shift_x += pull_x
        shift_y += pull_y
        scale_x += pull_x * u
        scale_y += pull_y * v
        nearest += k
    gradient.scale[0], gradient.scale[1] = sum_lanes(scale_x), sum_lanes(scale_y)
    gradient.shift[0], gradient.shift[1] = sum_lanes(shift_x), sum_lanes(shift_y)
    return sum_lanes(total)


cdef int fit_one(
    const Cloud* points, const Cloud* templates, const Settings* settings, double* out
) except -1 nogil:
    cdef double unit = sqrt((templates.spread[0] ** 2 + templates.spread[1] ** 2) / 2) or 1, rate
    cdef Py_ssize_t epoch, axis
    cdef Scratch scratch = Scratch(NULL)
    cdef Problem problem
    cdef Mapping mapping, gradient
    for axis in range(2):
        mapping.scale[axis], mapping.shift[axis] = templates.spread[axis] / unit, 0
    try:
        set_up(&problem, points, templates, unit, settings.k, &scratch)
        for epoch in range(settings.epochs):
            mean_distance(&problem, settings.k, &mapping, &gradient)
            rate = settings.learning_rate * (settings.epochs - epoch) / settings.epochs
            for axis in range(2):
                mapping.shift[axis] -= rate * gradient.shift[axis]
                mapping.scale[axis] = max(
                    mapping.scale[axis] - rate * gradient.scale[axis],
                    settings.min_spread * templates.spread[axis] / unit,
                )
        out[4] = unit * mean_distance(&problem, settings.k, &mapping, &gradient)
    finally:
        release(&scratch)
    for axis in range(2):
        out[axis] = unit * mapping.scale[axis] / points.spread[axis] if points.spread[axis] else 1
        out[2 + axis] = (
            templates.mean[axis] + unit * mapping.shift[axis] - out[axis] * points.mean[axis]
        )
    return 0


def fit(
    const double[:, ::1] points, const double[:, ::1] templates, const Py_ssize_t[:, ::1] ranges,
    tuple options, double[:, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """Run the fits start..stop.

    A row of `ranges` is the first point, the number of points, the first template and the number of
    templates. A row of `out` is the two scales, the two shifts and the mean distance.
    """
    cdef Settings settings
    cdef Cloud own, others
    cdef Py_ssize_t i
    settings.k, settings.epochs, settings.learning_rate, settings.min_spread = options
    with nogil:
        for i in range(start, stop):
            own = describe(&points[ranges[i, 0], 0], ranges[i, 1])
            others = describe(&templates[ranges[i, 2], 0], ranges[i, 3])
            fit_one(&own, &others, &settings, &out[i, 0])
