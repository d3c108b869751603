# Batches of grey images of any supported pixel type, and the grid of cells laid over them.

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from arguments cimport UNSUITABLE, Array, Shape, add_axis, drop_axes, leading_size
from convert cimport convert

ctypedef fused sample_t:
    uint8_t
    float
    double

cdef struct Images:
    const void* pixels
    Py_ssize_t height
    Py_ssize_t width
    size_t pixel_size  # tells the four pixel types apart

# The rows top..bottom of one image.
cdef struct Band:
    Py_ssize_t image
    Py_ssize_t top
    Py_ssize_t bottom


cdef inline Images as_images(const Array* array) noexcept nogil:
    return Images(array.data, array.rows, array.columns, array.item_size)


cdef inline bint looks_coloured(const Array* images) noexcept nogil:
    """The rule of `grey_images` in _base/checks.py, for a plan's later inputs."""
    return images.ndim == 3 and 0 < images.columns <= 4


cdef inline Py_ssize_t measure_histograms(
    const Array* images, Py_ssize_t grid_rows, Py_ssize_t grid_columns, Py_ssize_t bins,
    Shape* shape,
) noexcept nogil:
    """A `Measure` for an output of (..., rows, columns, bins), whose items are grid rows."""
    if looks_coloured(images) or grid_rows > images.rows or grid_columns > images.columns:
        return UNSUITABLE
    drop_axes(shape, 2)
    add_axis(shape, grid_rows)
    add_axis(shape, grid_columns)
    add_axis(shape, bins)
    return leading_size(shape, 2)


cdef inline bint next_band(
    Band* band, Py_ssize_t* start, Py_ssize_t stop, Py_ssize_t rows_per_image
) noexcept nogil:
    """Take one image's share from a range of rows that are numbered through the whole batch."""
    if start[0] >= stop:
        return False
    band.image = start[0] // rows_per_image
    band.top = start[0] % rows_per_image
    band.bottom = min(rows_per_image, band.top + stop - start[0])
    start[0] += band.bottom - band.top
    return True


cdef inline Py_ssize_t cell_edge(
    Py_ssize_t cell, Py_ssize_t cells, Py_ssize_t length
) noexcept nogil:
    """The first pixel of a cell, when `cells` of them share `length` pixels."""
    return cell * length // cells


cdef inline Py_ssize_t cell_of(
    Py_ssize_t pixel, Py_ssize_t cells, Py_ssize_t length
) noexcept nogil:
    return ((pixel + 1) * cells - 1) // length


cdef inline void read_pixels(
    const Images* images, Py_ssize_t image, Py_ssize_t y, Py_ssize_t left, Py_ssize_t count,
    sample_t* target,
) noexcept nogil:
    """Read pixels that all lie inside the image."""
    cdef Py_ssize_t first = (image * images.height + y) * images.width + left
    if sample_t is uint8_t or images.pixel_size == 1:
        convert(<uint8_t*>images.pixels + first, target, count)
    elif images.pixel_size == 2:
        convert(<uint16_t*>images.pixels + first, target, count)
    elif images.pixel_size == 4:
        convert(<float*>images.pixels + first, target, count)
    else:
        convert(<double*>images.pixels + first, target, count)


cdef inline void read_with_zeros(
    const Images* images, Py_ssize_t image, Py_ssize_t top, Py_ssize_t left, Py_ssize_t rows,
    Py_ssize_t columns, sample_t* target,
) noexcept nogil:
    """Read a rectangle that overlaps the image, with zeros where it lies outside."""
    cdef Py_ssize_t begin = max(left, 0), end = min(left + columns, images.width), y
    memset(target, 0, rows * columns * sizeof(sample_t))
    for y in range(max(top, 0), min(top + rows, images.height)):
        read_pixels(
            images, image, y, begin, end - begin, target + (y - top) * columns + begin - left
        )


cdef inline void read_extended_row(
    const Images* images, Py_ssize_t image, Py_ssize_t y, Py_ssize_t left, Py_ssize_t count,
    float* target,
) noexcept nogil:
    """Read part of a row of the image as extended by repeating its edge pixels."""
    cdef Py_ssize_t x
    cdef Py_ssize_t begin = max(-left, 0), end = min(count, images.width - left)
    read_pixels(
        images, image, min(max(y, 0), images.height - 1), left + begin, end - begin, target + begin
    )
    for x in range(begin):
        target[x] = target[begin]
    for x in range(end, count):
        target[x] = target[end - 1]
