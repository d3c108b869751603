# A window of float rows that slides down one strip of an image.
# A row can be kept in several copies, each one pixel further left. Reading a neighbour is then an
# aligned load, which is up to three times as fast as one that straddles two cache lines.

from image cimport Images, read_extended_row
from scratch cimport Scratch, take, take_floats
from simd cimport LANES, load, vectors_for, vfloat

cdef enum:
    STRIP_COLUMNS = 128

cdef struct Window:
    const Images* images
    Py_ssize_t image
    Py_ssize_t next_y
    Py_ssize_t left
    Py_ssize_t columns
    Py_ssize_t size
    Py_ssize_t copies
    Py_ssize_t stride  # between copies, in vectors
    vfloat** rows      # top to bottom, and one more that is read ahead


cdef inline int open_window(
    Window* window, Scratch* scratch, const Images* images, Py_ssize_t size, Py_ssize_t copies,
    Py_ssize_t max_columns,
) except -1 nogil:
    cdef Py_ssize_t stride = vectors_for(max_columns), row
    cdef vfloat* pixels = <vfloat*>take_floats(scratch, (size + 1) * copies * stride * LANES)
    window.images, window.size, window.copies, window.stride = images, size, copies, stride
    window.rows = <vfloat**>take(scratch, (size + 1) * sizeof(vfloat*))
    for row in range(size + 1):
        window.rows[row] = pixels + row * copies * stride
    return 0


cdef inline void slide(Window* window) noexcept nogil:
    # Reading ahead gives stores time to finish: loads that straddle pending ones stall.
    cdef vfloat* ahead = window.rows[0]
    cdef vfloat* newest = window.rows[window.size]
    cdef Py_ssize_t vectors = vectors_for(window.columns - window.copies + 1), row, shift, v
    for row in range(window.size):
        window.rows[row] = window.rows[row + 1]
    window.rows[window.size] = ahead
    for shift in range(1, window.copies):
        for v in range(vectors):
            newest[shift * window.stride + v] = load(<float*>(newest + v) + shift)
    read_extended_row(
        window.images, window.image, window.next_y, window.left, window.columns, <float*>ahead
    )
    window.next_y += 1


cdef inline void place_window(
    Window* window, Py_ssize_t image, Py_ssize_t top, Py_ssize_t left, Py_ssize_t columns
) noexcept nogil:
    """Fill the window so that after one more `slide` its first row is `top`."""
    cdef Py_ssize_t _row
    window.image, window.next_y, window.left, window.columns = image, top, left, columns
    for _row in range(window.size):
        slide(window)
