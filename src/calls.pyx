"""Calling a kernel's entry: at once from Python, or later and without the GIL through a plan."""

cimport numpy as cnp
from cpython.exc cimport PyErr_Clear
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from libc.string cimport memcpy, memset

from arguments cimport Argument, Entry
from faceage_core.capi cimport DONE, NO_MEMORY, Kernel

cnp.import_array()

cdef enum:
    MOST_ARGUMENTS = 12

cdef struct Job:
    Kernel kernel  # first, so that one pointer is both
    Entry entry
    Argument arguments[MOST_ARGUMENTS]
    Py_ssize_t items
    bint adds
    Entry check  # of a float input's range, or NULL
    double largest


cdef Entry entry_of(object capsule) except NULL:
    return <Entry>PyCapsule_GetPointer(capsule, "faceage_core.Entry")


cdef int unpack(tuple values, Argument* arguments) except -1:
    cdef Argument* argument = arguments
    cdef cnp.npy_intp* shape
    cdef int ndim
    if len(values) > MOST_ARGUMENTS:
        raise ValueError("too many arguments")
    for value in values:
        argument.data = NULL
        if isinstance(value, cnp.ndarray):
            ndim, shape = cnp.PyArray_NDIM(value), cnp.PyArray_DIMS(value)
            argument.data, argument.item_size = cnp.PyArray_DATA(value), cnp.PyArray_ITEMSIZE(value)
            argument.size = cnp.PyArray_MultiplyList(shape, ndim)
            argument.planes = shape[ndim - 3] if ndim > 2 else 1
            argument.rows = shape[ndim - 2] if ndim > 1 else 1
            argument.columns = shape[ndim - 1] if ndim else 1
        elif isinstance(value, float):
            argument.real = value
        elif value is not None:
            argument.whole = value
        argument += 1
    return 0


def call(entry, tuple values, Py_ssize_t start, Py_ssize_t stop):
    """Run an entry on a range of items, and return its status."""
    cdef Argument arguments[MOST_ARGUMENTS]
    cdef Entry function = entry_of(entry)
    cdef int status
    unpack(values, arguments)
    with nogil:
        status = function(arguments, start, stop)
    return status


cdef int attempt(const Job* job, const void* source, void* out) except -1 nogil:
    cdef Argument arguments[MOST_ARGUMENTS]
    cdef Argument checked[2]
    memcpy(arguments, job.arguments, sizeof(arguments))
    arguments[0].data, arguments[1].data = <void*>source, out
    checked[0], checked[1].real = arguments[0], job.largest
    if job.check and job.check(checked, 0, arguments[0].size):
        return 1
    if job.adds:
        memset(out, 0, job.kernel.out_bytes)
    return job.entry(arguments, 0, job.items) if job.items else DONE


cdef int run_job(const Kernel* kernel, const void* source, void* out) noexcept nogil:
    # Called through a type that cannot raise, so that no error is left pending for a C caller.
    cdef int status = (<int (*)(const Job*, const void*, void*) noexcept nogil>&attempt)(
        <const Job*>kernel, source, out
    )
    if status == NO_MEMORY:
        with gil:
            PyErr_Clear()
    return status


cdef class Prepared:
    """Keeps an entry and its settings. The input and output in `values` give only their shapes."""

    cdef Job job
    cdef tuple settings

    def __init__(self, entry, tuple values, Py_ssize_t items, bint adds, check, double largest):
        unpack(values, self.job.arguments)
        self.settings = values[2:]
        self.job.kernel = Kernel(values[0].nbytes, values[1].nbytes, run_job)
        self.job.entry, self.job.items, self.job.adds = entry_of(entry), items, adds
        self.job.check, self.job.largest = entry_of(check) if check else NULL, largest

    @property
    def capsule(self):
        return PyCapsule_New(&self.job, "faceage_core.Kernel", NULL)

    @property
    def addresses(self):
        """Of the function that runs a `Kernel`, and of this one."""
        return <size_t>run_job, <size_t>&self.job
