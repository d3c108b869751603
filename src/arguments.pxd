# How a kernel is called, whether from Python, Cython or Numba.
#
# A kernel turns one array, the source, into another. All else that it needs is its settings: a
# named tuple in Python, and a struct of the kernel's own here. It exports an `Entry`.

from cpython.buffer cimport PyBUF_ND, PyBuffer_Release, PyObject_GetBuffer
from cpython.pycapsule cimport PyCapsule_New
from libc.stdlib cimport malloc

cdef enum:
    MOST_AXES = 64 + 4  # NumPy's limit, and the most that a kernel adds
    UNSUITABLE = -1     # in place of a number of items, for a source of the wrong shape

# C-contiguous. The last three axes are 1 where the array has fewer.
cdef struct Array:
    void* data
    size_t item_size
    int ndim
    Py_ssize_t size
    Py_ssize_t planes
    Py_ssize_t rows
    Py_ssize_t columns

cdef struct Shape:
    int ndim
    Py_ssize_t lengths[MOST_AXES]

cdef struct Arguments:
    Array source
    Array out
    const void* settings

# Fills the kernel's struct from the fields of the given settings, and returns the struct's bytes.
ctypedef bytes (*Read)(object given)

# Turns `shape` from the source's into the output's, and returns the number of items of work or
# UNSUITABLE. It looks only at the settings and the source's shape.
ctypedef Py_ssize_t (*Measure)(const Arguments* arguments, Shape* shape) noexcept nogil

# Works on the items start..stop. Returns 0, or a positive number if the source's values are wrong.
ctypedef int (*Run)(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil

cdef struct Entry:
    Read read
    Measure measure
    Run run

# Tells whether an array of floats holds NaN, or a magnitude past the limit.
ctypedef bint (*RangeCheck)(const Array* values, double limit) noexcept nogil


cdef inline object export(Read read, Measure measure, Run run):
    cdef Entry* entry = <Entry*>malloc(sizeof(Entry))  # never freed, like the module's code
    if entry == NULL:
        raise MemoryError
    entry.read, entry.measure, entry.run = read, measure, run
    return PyCapsule_New(entry, "faceage_core.Entry", NULL)


cdef inline bytes bytes_of(const void* settings, size_t size):
    return (<const char*>settings)[:size]


cdef inline Array shaped_array(
    void* data, size_t item_size, int ndim, const Py_ssize_t* lengths
) noexcept nogil:
    cdef Py_ssize_t size = 1
    cdef int axis
    for axis in range(ndim):
        size *= lengths[axis]
    return Array(
        data=data,
        item_size=item_size,
        ndim=ndim,
        size=size,
        planes=lengths[ndim - 3] if ndim >= 3 else 1,
        rows=lengths[ndim - 2] if ndim >= 2 else 1,
        columns=lengths[ndim - 1] if ndim >= 1 else 1,
    )


cdef inline Array array_of(object values, Shape* shape) except *:
    """The result is valid while the NumPy array lives. Fills in `shape` unless that is NULL."""
    cdef Py_buffer view
    cdef int axis
    PyObject_GetBuffer(values, &view, PyBUF_ND)
    cdef Array array = shaped_array(view.buf, view.itemsize, view.ndim, view.shape)
    if shape:
        shape.ndim = view.ndim
        for axis in range(view.ndim):
            shape.lengths[axis] = view.shape[axis]
    PyBuffer_Release(&view)
    return array


cdef inline void* data_of(object values) except? NULL:
    """The first item of a NumPy array, or NULL for None."""
    return NULL if values is None else array_of(values, NULL).data


cdef inline Py_ssize_t leading_size(const Shape* shape, int left_out) noexcept nogil:
    """The product of all axes but the last `left_out`."""
    return shaped_array(NULL, 0, shape.ndim - left_out, shape.lengths).size


cdef inline void drop_axes(Shape* shape, int count) noexcept nogil:
    shape.ndim -= count


cdef inline void add_axis(Shape* shape, Py_ssize_t length) noexcept nogil:
    shape.lengths[shape.ndim] = length
    shape.ndim += 1
