"""Gaussian mixtures of gaze by EM, and the scale and shift that make points likely in one."""

from libc.math cimport M_PI, sqrt

from arguments cimport Arguments, bytes_of, export
from clouds cimport (
    Cloud, Descent, Fit, Mapping, Matching, Sets, cloud_of, describe, first_mapping, in_users_units,
    measure_fits, points_of, read_matching, step
)
from scratch cimport Scratch, release, take, take_floats
from simd cimport (
    LANES, first_lanes, padded, power_of_two, splat, sum_lanes, vectors_for, vfloat, vmax, vmin
)

cdef float HALF_LOG2_E = 0.7213475204
cdef float LEAST_VARIANCE = 0.01  # of the cloud's; it is added to each component's
cdef float TINY = 1e-30

cdef struct Settings:
    Matching matching
    Py_ssize_t components
    Py_ssize_t rounds

cdef struct Planes:
    vfloat* x
    vfloat* y
    Py_ssize_t count

cdef struct Component:
    float weight
    float x
    float y
    float xx
    float xy
    float yy
    float peak  # the density at the mean, times the weight
    # The inverse covariance times -log2(e) / 2.
    float a
    float b
    float c


cdef int fill(
    Planes* planes, const Cloud* cloud, double x_unit, double y_unit, Scratch* scratch
) except -1 nogil:
    """Centre and divide. The padding repeats the last point."""
    cdef Py_ssize_t size = padded(cloud.count), i
    cdef float* x = take_floats(scratch, 2 * size)
    cdef float* y = x + size
    cdef double x_factor = 1 / (x_unit or 1), y_factor = 1 / (y_unit or 1)
    for i in range(cloud.count):
        x[i] = (cloud.coordinates[2 * i] - cloud.mean[0]) * x_factor
        y[i] = (cloud.coordinates[2 * i + 1] - cloud.mean[1]) * y_factor
    for i in range(cloud.count, size):
        x[i], y[i] = x[i - 1], y[i - 1]
    planes[0] = Planes(<vfloat*>x, <vfloat*>y, cloud.count)
    return 0


cdef inline void invert(Component* own) noexcept nogil:
    cdef float inverse = 1 / (own.xx * own.yy - own.xy * own.xy)
    own.peak = own.weight * sqrt(inverse) / (2 * M_PI)
    inverse *= HALF_LOG2_E
    own.a, own.b, own.c = -inverse * own.yy, inverse * own.xy, -inverse * own.xx


cdef inline vfloat density(const Component* own, vfloat x, vfloat y) noexcept nogil:
    """At offsets from the mean. The floor keeps every product clear of denormals."""
    cdef vfloat exponent = x * (splat(own.a) * x + splat(2 * own.b) * y) + splat(own.c) * y * y
    return splat(own.peak) * power_of_two(vmax(exponent, splat(-60)))


cdef void spread_out(
    const Planes* points, Component* mixture, Py_ssize_t size, vfloat* gaps
) noexcept nogil:
    """Start each mean on the point farthest from the centre and from the means so far."""
    cdef Py_ssize_t k, i, best
    cdef float x = 0, y = 0, widest
    cdef vfloat across, down
    for i in range(vectors_for(points.count)):
        gaps[i] = splat(1 / TINY)
    for k in range(size):
        mixture[k] = Component(1.0 / size, x, y, 0.5, 0, 0.5, 0, 0, 0, 0)
        invert(&mixture[k])
        for i in range(vectors_for(points.count)):
            across, down = points.x[i] - splat(x), points.y[i] - splat(y)
            gaps[i] = vmin(gaps[i], across * across + down * down)
        best, widest = 0, 0
        for i in range(points.count):
            if (<float*>gaps)[i] > widest:
                best, widest = i, (<float*>gaps)[i]
        x, y = (<float*>points.x)[best], (<float*>points.y)[best]


cdef void refit(
    const Planes* points, Component* mixture, Py_ssize_t size, vfloat* shares
) noexcept nogil:
    """One round of EM. `shares` has room for a plane a component, and one more."""
    cdef Py_ssize_t vectors = vectors_for(points.count), k, i
    cdef vfloat* scales = shares + size * vectors
    cdef vfloat total, x, y, share, sum_x, sum_y, sum_xx, sum_xy, sum_yy
    cdef Component* own
    cdef float mass, mean_x, mean_y
    for i in range(vectors):
        total = splat(0)
        for k in range(size):
            own = mixture + k
            share = density(own, points.x[i] - splat(own.x), points.y[i] - splat(own.y))
            shares[k * vectors + i] = share
            total += share
        scales[i] = first_lanes(points.count - i * LANES) / total
    for k in range(size):
        own = mixture + k
        total = sum_x = sum_y = sum_xx = sum_xy = sum_yy = splat(0)
        for i in range(vectors):
            share = shares[k * vectors + i] * scales[i]
            x, y = points.x[i] - splat(own.x), points.y[i] - splat(own.y)
            total += share
            sum_x += share * x
            sum_y += share * y
            sum_xx += share * x * x
            sum_xy += share * x * y
            sum_yy += share * y * y
        mass = sum_lanes(total) + 1e-6
        mean_x, mean_y = sum_lanes(sum_x) / mass, sum_lanes(sum_y) / mass
        own.weight, own.x, own.y = mass / points.count, own.x + mean_x, own.y + mean_y
        own.xx = sum_lanes(sum_xx) / mass - mean_x * mean_x + LEAST_VARIANCE
        own.xy = sum_lanes(sum_xy) / mass - mean_x * mean_y
        own.yy = sum_lanes(sum_yy) / mass - mean_y * mean_y + LEAST_VARIANCE
        invert(own)


cdef Component* learn(
    const Cloud* cloud, Py_ssize_t size, Py_ssize_t rounds, Scratch* scratch
) except NULL nogil:
    cdef Planes points
    cdef Component* mixture = <Component*>take(scratch, size * sizeof(Component))
    cdef vfloat* shares = <vfloat*>take_floats(scratch, (size + 1) * padded(cloud.count))
    fill(&points, cloud, cloud.unit, cloud.unit, scratch)
    spread_out(&points, mixture, size, shares)
    for _ in range(rounds):
        refit(&points, mixture, size, shares)
    return mixture


cdef double mean_density(
    const Planes* scores, const Component* mixture, Py_ssize_t size, const Mapping* mapping,
    Mapping* gradient,
) noexcept nogil:
    """Equation 7.15 of the thesis over the number of points, with the way down minus its log."""
    cdef vfloat zero = splat(0), u, v, x, y, across, down, used, share, pull_x, pull_y
    cdef vfloat total = zero, scale_x = zero, scale_y = zero, shift_x = zero, shift_y = zero
    cdef const Component* own
    cdef Py_ssize_t i, k
    for i in range(vectors_for(scores.count)):
        u, v, used = scores.x[i], scores.y[i], first_lanes(scores.count - i * LANES)
        x = u * splat(mapping.scale[0]) + splat(mapping.shift[0])
        y = v * splat(mapping.scale[1]) + splat(mapping.shift[1])
        pull_x = pull_y = zero
        for k in range(size):
            own = mixture + k
            across, down = x - splat(own.x), y - splat(own.y)
            share = density(own, across, down) * used
            total += share
            pull_x += share * (splat(own.a) * across + splat(own.b) * down)
            pull_y += share * (splat(own.b) * across + splat(own.c) * down)
        shift_x += pull_x
        shift_y += pull_y
        scale_x += pull_x * u
        scale_y += pull_y * v
    cdef float mass = sum_lanes(total), factor = -1 / (HALF_LOG2_E * mass)
    cdef double length
    gradient.scale[0], gradient.scale[1] = factor * sum_lanes(scale_x), factor * sum_lanes(scale_y)
    gradient.shift[0], gradient.shift[1] = factor * sum_lanes(shift_x), factor * sum_lanes(shift_y)
    length = sqrt(
        gradient.scale[0] ** 2 + gradient.scale[1] ** 2 + gradient.shift[0] ** 2
        + gradient.shift[1] ** 2
    )
    for i in range(2):  # far from a narrow component, the gradient has no bound
        gradient.scale[i] /= max(length, 1)
        gradient.shift[i] /= max(length, 1)
    return mass / scores.count


cdef int run_fits(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Write the fits start..stop, each with its mean density as the score."""
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef Descent descent = settings.matching.descent
    cdef Sets points = points_of(arguments)
    cdef Fit* fits = <Fit*>arguments.out.data
    cdef Cloud own, others
    cdef Scratch scratch = Scratch(NULL)
    cdef Mapping mapping, gradient
    cdef Planes scores
    cdef Component* mixture
    cdef Py_ssize_t size = settings.components, i, epoch
    for i in range(start, stop):
        own, others = cloud_of(&points, i), cloud_of(&settings.matching.templates, i)
        mapping = first_mapping(&others)
        try:
            mixture = learn(&others, size, settings.rounds, &scratch)
            fill(&scores, &own, own.spread[0], own.spread[1], &scratch)
            for epoch in range(descent.epochs):
                mean_density(&scores, mixture, size, &mapping, &gradient)
                step(&mapping, &gradient, &descent, epoch, &others)
            fits[i].score = mean_density(&scores, mixture, size, &mapping, &gradient)
        finally:
            release(&scratch)
        fits[i].score /= others.unit ** 2
        fits[i].mapping = in_users_units(&mapping, &own, &others)
    return 0


cdef bytes read_settings(given):
    cdef Settings settings
    read_matching(given.matching, &settings.matching)
    settings.components, settings.rounds = given.components, given.rounds
    return bytes_of(&settings, sizeof(settings))


fit = export(read_settings, measure_fits, run_fits)


def fit_components(
    *, const double[:, ::1] points, Py_ssize_t rounds, double[::1] weights, double[:, ::1] means,
    double[:, :, ::1] covariances,
):
    """Fit a mixture to the points, and write it to the last three arguments."""
    cdef Scratch scratch = Scratch(NULL)
    cdef Cloud cloud
    cdef Component* own
    cdef Py_ssize_t k
    cdef double square
    with nogil:
        cloud = describe(&points[0, 0], points.shape[0])
        square = cloud.unit ** 2
        try:
            own = learn(&cloud, weights.shape[0], rounds, &scratch)
            for k in range(weights.shape[0]):
                weights[k] = own[k].weight
                means[k, 0] = cloud.mean[0] + cloud.unit * own[k].x
                means[k, 1] = cloud.mean[1] + cloud.unit * own[k].y
                covariances[k, 0, 0] = square * own[k].xx
                covariances[k, 1, 1] = square * own[k].yy
                covariances[k, 0, 1] = covariances[k, 1, 0] = square * own[k].xy
        finally:
            release(&scratch)
