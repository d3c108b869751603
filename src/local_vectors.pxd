# Streams the local vector of each pixel, ring samples or an orientation histogram, row by row down
# a strip of an image. A row stays in the first-level cache as one plane for each dimension.

cimport numpy as cnp
from libc.math cimport sqrt
from libc.stdint cimport int32_t

from gradients cimport Gradients, allocate_gradients, sum_votes, vote
from image cimport Images
from rings cimport Rings, sample_rings
from scratch cimport Scratch, take_floats
from simd cimport LANES, if_less, padded, splat, vectors_for, vfloat, vsqrt
from window cimport Window, open_window, place_window, slide

cdef enum:
    STRIP_COLUMNS = 128

cdef struct LocalVectors:
    Py_ssize_t dims
    bint is_rings
    bint normalize
    Rings rings
    Gradients gradients
    Window window
    Py_ssize_t columns
    float* planes
    Py_ssize_t stride


cdef inline LocalVectors from_plan(object plan):
    """Unpack a plan of `faceage_core.kernels.local`, which must outlive the result."""
    cdef LocalVectors local
    cdef cnp.ndarray first, second
    cdef Py_ssize_t size
    local.is_rings, local.dims, local.normalize, size, first, second = plan
    if local.is_rings:
        local.rings = Rings(
            local.dims, size, <int32_t*>cnp.PyArray_DATA(first), <float*>cnp.PyArray_DATA(second)
        )
    else:
        local.gradients.bins, local.gradients.block = local.dims, size
        local.gradients.taps = cnp.PyArray_SIZE(first)
        local.gradients.smoothing = <float*>cnp.PyArray_DATA(first)
        local.gradients.derivative = <float*>cnp.PyArray_DATA(second)
    return local


cdef inline Py_ssize_t strip_width(Py_ssize_t width) noexcept nogil:
    """The width of equal strips that cover `width`, with none wider than STRIP_COLUMNS."""
    cdef Py_ssize_t strips = (width + STRIP_COLUMNS - 1) // STRIP_COLUMNS
    return min(width, padded((width + strips - 1) // strips))


cdef inline int open_local(
    LocalVectors* local, Scratch* scratch, const Images* images, Py_ssize_t max_columns
) except -1 nogil:
    cdef Py_ssize_t size
    if local.is_rings:
        size, local.stride = 2 * local.rings.reach + 1, padded(max_columns)
    else:
        allocate_gradients(&local.gradients, scratch, max_columns)
        size, local.stride = local.gradients.taps, local.gradients.stride
    open_window(&local.window, scratch, images, size, local.stride + size)
    local.planes = take_floats(scratch, padded(local.dims) * local.stride + 4 * LANES)
    return 0


cdef inline void begin_strip(
    LocalVectors* local, Py_ssize_t image, Py_ssize_t top, Py_ssize_t left, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t block = 1 if local.is_rings else local.gradients.block, _row
    cdef Py_ssize_t before = (local.window.size - 1) // 2 + block // 2
    local.columns = columns
    place_window(
        &local.window, image, top - before, left - before, columns + local.window.size + block - 2
    )
    for _row in range(block - 1):
        slide(&local.window)
        vote(&local.gradients, local.window.rows, columns)


cdef inline void normalize(const LocalVectors* local) noexcept nogil:
    # Black samples become the flat vector, as any even grey does. No gradient stays no gradient.
    cdef vfloat flat = splat(1 / sqrt(local.dims) if local.is_rings else 0)
    cdef vfloat zero = splat(0), least = splat(1e-36), squares, scale, fill
    cdef Py_ssize_t dims = local.dims, stride = local.stride // LANES, v, dim
    cdef vfloat* column
    for v in range(vectors_for(local.columns)):
        column, squares = <vfloat*>local.planes + v, zero
        for dim in range(dims):
            squares += column[dim * stride] * column[dim * stride]
        scale = if_less(squares, least, zero, splat(1) / vsqrt(squares))
        fill = if_less(squares, least, flat, zero)
        for dim in range(dims):
            column[dim * stride] = column[dim * stride] * scale + fill


cdef inline void next_row(LocalVectors* local) noexcept nogil:
    """Fill `local.planes` with the vectors of the strip's next row."""
    slide(&local.window)
    if local.is_rings:
        sample_rings(&local.rings, local.window.rows, local.columns, local.planes, local.stride)
    else:
        vote(&local.gradients, local.window.rows, local.columns)
        sum_votes(&local.gradients, local.planes)
    if local.normalize:
        normalize(local)
