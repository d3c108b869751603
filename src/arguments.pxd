# How a kernel is called, whether from Python, Cython or Numba.

from cpython.pycapsule cimport PyCapsule_New

# A C-contiguous array or a number. The last three axes are 1 where the array has fewer.
cdef struct Argument:
    void* data  # NULL for a number or None
    Py_ssize_t planes
    Py_ssize_t rows
    Py_ssize_t columns
    size_t item_size
    Py_ssize_t size
    Py_ssize_t whole
    double real

# Takes the input, the output and the settings, and works on the items start..stop. Returns 0, or a
# positive number if the input's values are wrong.
ctypedef int (*Entry)(const Argument* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil


cdef inline object export(Entry entry):
    return PyCapsule_New(<void*>entry, "faceage_core.Entry", NULL)
