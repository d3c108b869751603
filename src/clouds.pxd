# What the thesis's two gaze fits share: a descent on a scale and a shift for each axis.
#
# It works on standard scores of the points, and on templates centred and divided by one spread for
# both axes. One learning rate then suits any units, and single precision is enough.

from libc.math cimport sqrt

from arguments cimport Argument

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


cdef inline Cloud cloud_of(const Argument* arguments, Py_ssize_t fit, int templates) noexcept nogil:
    """The arguments are the points, the output, the templates, the ranges and the descent.

    A row of ranges is the first point, the number of points, and the same for the templates.
    """
    cdef const Py_ssize_t* span = <Py_ssize_t*>arguments[3].data + 4 * fit + 2 * templates
    return describe(<double*>arguments[2 * templates].data + 2 * span[0], span[1])


cdef inline Descent descent_of(const Argument* arguments) noexcept nogil:
    return Descent(arguments[4].whole, arguments[5].real, arguments[6].real)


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


cdef inline void write_out(
    const Mapping* mapping, const Cloud* points, const Cloud* templates, double* out
) noexcept nogil:
    """Write the two scales and the two shifts in the user's units."""
    cdef Py_ssize_t axis
    cdef double unit = templates.unit
    for axis in range(2):
        out[axis] = unit * mapping.scale[axis] / points.spread[axis] if points.spread[axis] else 1
        out[2 + axis] = (
            templates.mean[axis] + unit * mapping.shift[axis] - out[axis] * points.mean[axis]
        )
