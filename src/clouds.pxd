# What the thesis's two gaze fits share: a descent on a scale and a shift for each axis.
#
# It works on standard scores of the points, and on templates centred and divided by one spread for
# both axes. One learning rate then suits any units, and single precision is enough.

from libc.math cimport sqrt

from arguments cimport UNSUITABLE, Arguments, Array, Shape, add_axis, array_of, data_of, drop_axes

cdef struct Cloud:
    const double* coordinates
    Py_ssize_t count
    double mean[2]
    double spread[2]
    double unit  # one spread for both axes

cdef struct Descent:
    Py_ssize_t epochs
    double learning_rate
    double min_spread

cdef struct Mapping:
    double scale[2]
    double shift[2]

# A row of the output.
cdef struct Fit:
    Mapping mapping
    double score

# Sets of points: one of (n, 2), a batch of (sets, n, 2), or any number that edges cut from (n, 2).
cdef struct Sets:
    Array coordinates
    const Py_ssize_t* edges  # or NULL
    Py_ssize_t edge_count

# The settings that both fits have. They come first in each one's own.
cdef struct Matching:
    Sets points  # its coordinates are the source's
    Sets templates
    Descent descent


cdef inline Cloud describe(const double* coordinates, Py_ssize_t count) noexcept nogil:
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
    cloud.unit = sqrt((cloud.spread[0] ** 2 + cloud.spread[1] ** 2) / 2) or 1
    return cloud


cdef inline bint is_batch(const Sets* sets) noexcept nogil:
    return sets.edges != NULL or sets.coordinates.ndim == 3


cdef inline Py_ssize_t count_sets(const Sets* sets) noexcept nogil:
    return sets.edge_count - 1 if sets.edges else sets.coordinates.planes


cdef inline Cloud cloud_of(const Sets* sets, Py_ssize_t fit) noexcept nogil:
    """A single set serves every fit."""
    cdef const double* coordinates = <double*>sets.coordinates.data
    cdef Py_ssize_t first = 0, count = sets.coordinates.rows
    if sets.edges:
        first, count = sets.edges[fit], sets.edges[fit + 1] - sets.edges[fit]
    elif is_batch(sets):
        first = fit * count
    return describe(coordinates + 2 * first, count)


cdef inline Sets points_of(const Arguments* arguments) noexcept nogil:
    cdef Sets points = (<Matching*>arguments.settings).points
    points.coordinates = arguments.source
    return points


cdef inline Py_ssize_t measure_fits(const Arguments* arguments, Shape* shape) noexcept nogil:
    cdef const Sets* templates = &(<Matching*>arguments.settings).templates
    cdef Sets points = points_of(arguments)
    cdef Py_ssize_t fits = count_sets(&points if is_batch(&points) else <Sets*>templates)
    if (
        points.coordinates.columns != 2
        or (fits and points.coordinates.rows == 0)
        or (points.edges and points.edges[fits] != points.coordinates.rows)
        or (is_batch(templates) and count_sets(templates) != fits)
    ):
        return UNSUITABLE
    drop_axes(shape, shape.ndim)
    if is_batch(&points) or is_batch(templates):
        add_axis(shape, fits)
    add_axis(shape, sizeof(Fit) // sizeof(double))
    return fits


cdef inline int read_edges(object edges, Sets* sets) except -1:
    sets.edges = <Py_ssize_t*>data_of(edges)
    sets.edge_count = 0 if edges is None else len(edges)
    return 0


cdef inline int read_matching(object given, Matching* matching) except -1:
    read_edges(given.point_edges, &matching.points)
    read_edges(given.template_edges, &matching.templates)
    matching.templates.coordinates = array_of(given.templates, NULL)
    matching.descent = Descent(
        epochs=given.epochs, learning_rate=given.learning_rate, min_spread=given.min_spread
    )
    return 0


cdef inline Mapping first_mapping(const Cloud* templates) noexcept nogil:
    """Match mean and spread."""
    cdef Mapping mapping
    cdef Py_ssize_t axis
    for axis in range(2):
        mapping.scale[axis], mapping.shift[axis] = templates.spread[axis] / templates.unit, 0
    return mapping


cdef inline void step(
    Mapping* mapping, const Mapping* gradient, const Descent* descent, Py_ssize_t epoch,
    const Cloud* templates,
) noexcept nogil:
    cdef double rate = descent.learning_rate * (descent.epochs - epoch) / descent.epochs
    cdef Py_ssize_t axis
    for axis in range(2):
        mapping.shift[axis] -= rate * gradient.shift[axis]
        mapping.scale[axis] = max(
            mapping.scale[axis] - rate * gradient.scale[axis],
            descent.min_spread * templates.spread[axis] / templates.unit,
        )


cdef inline Mapping in_users_units(
    const Mapping* mapping, const Cloud* points, const Cloud* templates
) noexcept nogil:
    cdef Mapping result
    cdef Py_ssize_t axis
    cdef double unit = templates.unit, scale
    for axis in range(2):
        scale = unit * mapping.scale[axis] / points.spread[axis] if points.spread[axis] else 1
        result.scale[axis] = scale
        result.shift[axis] = (
            templates.mean[axis] + unit * mapping.shift[axis] - scale * points.mean[axis]
        )
    return result
