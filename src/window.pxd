# A window of float rows that slides down one strip of an image.

from image cimport Images, read_extended_row
from scratch cimport Scratch, take, take_floats
from simd cimport LANES, padded

cdef struct Window:
    const Images* images
    Py_ssize_t image
    Py_ssize_t next_y
    Py_ssize_t left
    Py_ssize_t columns
    Py_ssize_t size
    float** rows  # top to bottom


cdef inline int open_window(
    Window* window, Scratch* scratch, const Images* images, Py_ssize_t size, Py_ssize_t max_columns
) except -1 nogil:
    cdef Py_ssize_t stride = padded(max_columns) + LANES, row
    cdef float* pixels = take_floats(scratch, size * stride)
    window.images, window.size = images, size
    window.rows = <float**>take(scratch, size * sizeof(float*))
    for row in range(size):
        window.rows[row] = pixels + row * stride
    return 0


cdef inline float* recycle_top(float** rows, Py_ssize_t size) noexcept nogil:
    """Move the first of `size` buffers to the end, and return it."""
    cdef float* top = rows[0]
    cdef Py_ssize_t row
    for row in range(size - 1):
        rows[row] = rows[row + 1]
    rows[size - 1] = top
    return top


cdef inline void slide(Window* window) noexcept nogil:
    read_extended_row(
        window.images, window.image, window.next_y, window.left, window.columns,
        recycle_top(window.rows, window.size),
    )
    window.next_y += 1


cdef inline void place_window(
    Window* window, Py_ssize_t image, Py_ssize_t top, Py_ssize_t left, Py_ssize_t columns
) noexcept nogil:
    """Fill the window so that after one more `slide` its first row is `top`."""
    cdef Py_ssize_t _row
    window.image, window.next_y, window.left, window.columns = image, top, left, columns
    for _row in range(window.size - 1):
        slide(window)
