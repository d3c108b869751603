"""K-closest matching: a scale and a shift for each axis that bring points close to templates."""

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy, memset

from arguments cimport Arguments, bytes_of, export
from clouds cimport (
    Cloud, Descent, Fit, Mapping, Matching, Sets, cloud_of, first_mapping, in_users_units,
    measure_fits, points_of, read_matching, step
)
from neighbours cimport Neighbour, Point, Templates, find_nearest, nobody
from scratch cimport Scratch, release, take, take_floats
from simd cimport LANES, padded, splat, sum_lanes, vectors_for, vfloat, vmax, vsqrt

cdef struct Settings:
    Matching matching
    Py_ssize_t k

cdef struct Problem:
    Templates templates
    float* x
    float* y
    float* share  # of the mean, for each point; 0 in the padding
    Py_ssize_t count
    Neighbour* nearest


cdef inline uint32_t rank_bits(float x) noexcept nogil:
    """A whole number that sorts as the float does."""
    cdef uint32_t bits
    memcpy(&bits, &x, sizeof(float))
    return ~bits if bits >> 31 else bits | 0x80000000U


cdef void sort_by_x(Point* points, Point* spare, Py_ssize_t count) noexcept nogil:
    """A radix sort, since `qsort` would be a fifth of the fit. Its four passes end in `points`."""
    cdef Py_ssize_t places[256]
    cdef Py_ssize_t total, i
    cdef int shift
    for shift in range(0, 32, 8):
        memset(places, 0, sizeof(places))
        for i in range(count):
            places[rank_bits(points[i].x) >> shift & 255] += 1
        total = 0
        for i in range(256):
            places[i], total = total, total + places[i]
        for i in range(count):
            spare[places[rank_bits(points[i].x) >> shift & 255]] = points[i]
            places[rank_bits(points[i].x) >> shift & 255] += 1
        points, spare = spare, points


cdef Point* standardize(
    const Cloud* cloud, double x_unit, double y_unit, Scratch* scratch
) except NULL nogil:
    """Centre, divide and sort by x."""
    cdef Point* points = <Point*>take(scratch, 2 * cloud.count * sizeof(Point))
    cdef Py_ssize_t i
    for i in range(cloud.count):
        points[i].x = (cloud.coordinates[2 * i] - cloud.mean[0]) / (x_unit or 1)
        points[i].y = (cloud.coordinates[2 * i + 1] - cloud.mean[1]) / (y_unit or 1)
    sort_by_x(points, points + cloud.count, cloud.count)
    return points


cdef int set_up(
    Problem* problem, const Cloud* points, const Cloud* templates, double unit, Py_ssize_t k,
    Scratch* scratch,
) except -1 nogil:
    cdef Point* scores = standardize(points, points.spread[0], points.spread[1], scratch)
    cdef Py_ssize_t count = points.count, i
    problem.templates = Templates(
        standardize(templates, unit, unit, scratch), templates.count,
        <uint16_t*>take(scratch, (templates.count + 1) * sizeof(uint16_t)),
        <uint32_t*>take(scratch, k * LANES * sizeof(uint32_t)),
    )
    problem.count = count
    problem.x = take_floats(scratch, padded(count))
    problem.y = take_floats(scratch, padded(count))
    problem.share = take_floats(scratch, padded(count))
    problem.nearest = <Neighbour*>take(scratch, vectors_for(count) * k * sizeof(Neighbour))
    for i in range(padded(count)):
        problem.x[i], problem.y[i] = scores[min(i, count - 1)].x, scores[min(i, count - 1)].y
        problem.share[i] = 1.0 / (count * k) if i < count else 0
    for i in range(vectors_for(count) * k):
        problem.nearest[i] = nobody(&problem.templates)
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
        find_nearest(&problem.templates, x, y, nearest, k)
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
    const Cloud* points, const Cloud* templates, Py_ssize_t k, const Descent* descent, Fit* out
) except -1 nogil:
    cdef double unit = templates.unit
    cdef Py_ssize_t epoch
    cdef Scratch scratch = Scratch(NULL)
    cdef Problem problem
    cdef Mapping mapping = first_mapping(templates), gradient
    try:
        set_up(&problem, points, templates, unit, k, &scratch)
        for epoch in range(descent.epochs):
            mean_distance(&problem, k, &mapping, &gradient)
            step(&mapping, &gradient, descent, epoch, templates)
        out.score = unit * mean_distance(&problem, k, &mapping, &gradient)
    finally:
        release(&scratch)
    out.mapping = in_users_units(&mapping, points, templates)
    return 0


cdef int run_fits(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Write the fits start..stop, each with its mean distance as the score."""
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef Sets points = points_of(arguments)
    cdef Fit* fits = <Fit*>arguments.out.data
    cdef Cloud own, others
    cdef Py_ssize_t i
    for i in range(start, stop):
        own, others = cloud_of(&points, i), cloud_of(&settings.matching.templates, i)
        fit_one(&own, &others, settings.k, &settings.matching.descent, &fits[i])
    return 0


cdef bytes read_settings(given):
    cdef Settings settings
    read_matching(given.matching, &settings.matching)
    settings.k = given.k
    return bytes_of(&settings, sizeof(settings))


fit = export(read_settings, measure_fits, run_fits)
