"""Calling a kernel's entry: at once from Python, or later and without the GIL through a plan."""

from cpython.exc cimport PyErr_Clear
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from libc.string cimport memcpy, memset

from arguments cimport (
    UNSUITABLE, Arguments, Entry, RangeCheck, Shape, array_of, leading_size, shaped_array
)
from faceage_core.capi cimport DONE, NO_MEMORY, WRONG_SHAPE, Kernel

cdef enum:
    OUT_OF_RANGE = 1  # the status for a source that the range check refuses

# A kernel with its settings, measured for one shape of source.
cdef struct Job:
    const Entry* entry
    Arguments arguments
    Py_ssize_t items

cdef struct Plan:
    Kernel kernel  # first, so that one pointer is both
    Job example
    bint adds
    RangeCheck check  # NULL for a source of integers
    double largest


cdef bint measure(Job* job, Shape* shape, size_t out_item_size) noexcept nogil:
    """Turn the source's shape into the output's, and tell whether the kernel takes it."""
    job.items = job.entry.measure(&job.arguments, shape)
    if job.items == UNSUITABLE:
        return False
    job.arguments.out = shaped_array(NULL, out_item_size, shape.ndim, shape.lengths)
    if leading_size(shape, 0) == 0:
        job.items = 0
    return True


cdef class Call:
    """A kernel, its source and its settings. Many threads may run parts of it at once."""

    cdef Job job
    cdef object source, settings  # kept alive, since the job points into their arrays
    cdef bytes settings_struct
    cdef readonly tuple out_shape

    def __cinit__(self, entry, source, settings):
        cdef Shape shape
        self.job.entry = <Entry*>PyCapsule_GetPointer(entry, "faceage_core.Entry")
        self.source, self.settings = source, settings
        self.settings_struct = self.job.entry.read(settings)
        self.job.arguments.settings = <const char*>self.settings_struct
        self.job.arguments.source = array_of(source, &shape)
        if not measure(&self.job, &shape, 0):
            raise ValueError(f"the kernel's settings do not suit an input of shape {source.shape}")
        self.out_shape = tuple([shape.lengths[axis] for axis in range(shape.ndim)])

    @property
    def items(self):
        """The number of items of work, which is 0 if the output is empty."""
        return self.job.items

    def run(self, out, Py_ssize_t start, Py_ssize_t stop):
        """Work on a range of items, and return the kernel's status."""
        cdef Arguments arguments = self.job.arguments
        cdef int status
        arguments.out = array_of(out, NULL)
        with nogil:
            status = self.job.entry.run(&arguments, start, stop)
        return status


cdef int attempt(const Plan* plan, const Job* job, const void* source, void* out) except -1 nogil:
    cdef Arguments arguments = job.arguments
    arguments.source.data, arguments.out.data = <void*>source, out
    if plan.check and plan.check(&arguments.source, plan.largest):
        return OUT_OF_RANGE
    if not job.items:
        return DONE
    if plan.adds:
        memset(out, 0, arguments.out.size * arguments.out.item_size)
    return job.entry.run(&arguments, 0, job.items)


ctypedef int (*SilentAttempt)(const Plan*, const Job*, const void*, void*) noexcept nogil


cdef int run_job(const Plan* plan, const Job* job, const void* source, void* out) noexcept nogil:
    # Called through a type that cannot raise, so that no error is left pending for a C caller.
    cdef int status = (<SilentAttempt>&attempt)(plan, job, source, out)
    if status == NO_MEMORY:
        with gil:
            PyErr_Clear()
    return status


cdef bint reshape(Job* job, const Py_ssize_t* lengths, Shape* out_shape) noexcept nogil:
    """Measure a job anew, for a source with as many axes as before."""
    cdef int ndim = job.arguments.source.ndim, axis
    out_shape.ndim = ndim
    for axis in range(ndim):
        if lengths[axis] < 0:
            return False
        out_shape.lengths[axis] = lengths[axis]
    job.arguments.source = shaped_array(NULL, job.arguments.source.item_size, ndim, lengths)
    return measure(job, out_shape, job.arguments.out.item_size)


cdef int run(const Kernel* kernel, const void* source, void* out) noexcept nogil:
    cdef const Plan* plan = <const Plan*>kernel
    return run_job(plan, &plan.example, source, out)


cdef int find_out_shape(
    const Kernel* kernel, const Py_ssize_t* shape, Py_ssize_t* out_lengths
) noexcept nogil:
    cdef Job job = (<const Plan*>kernel).example
    cdef Shape out_shape
    if not reshape(&job, shape, &out_shape):
        return WRONG_SHAPE
    if out_shape.ndim:
        memcpy(out_lengths, out_shape.lengths, out_shape.ndim * sizeof(Py_ssize_t))
    return DONE


cdef int run_shaped(
    const Kernel* kernel, const void* source, const Py_ssize_t* shape, void* out
) noexcept nogil:
    cdef const Plan* plan = <const Plan*>kernel
    cdef Job job = plan.example
    cdef Shape out_shape
    if not reshape(&job, shape, &out_shape):
        return WRONG_SHAPE
    return run_job(plan, &job, source, out)


cdef class Prepared:
    """Keeps all of a call but its source, behind the `Kernel` of capi.pxd."""

    cdef Plan plan
    cdef object settings
    cdef bytes settings_struct

    def __init__(self, Call call not None, *, size_t out_item_size, bint adds, check, largest):
        cdef Arguments* arguments = &self.plan.example.arguments
        self.settings, self.settings_struct = call.settings, call.settings_struct
        self.plan.example = call.job
        arguments.out.item_size = out_item_size
        self.plan.adds, self.plan.largest = adds, largest
        if check is not None:
            self.plan.check = <RangeCheck>PyCapsule_GetPointer(check, "faceage_core.RangeCheck")
        self.plan.kernel.source_bytes = arguments.source.size * arguments.source.item_size
        self.plan.kernel.out_bytes = arguments.out.size * out_item_size
        self.plan.kernel.source_ndim = arguments.source.ndim
        self.plan.kernel.out_ndim = arguments.out.ndim
        self.plan.kernel.run = run
        self.plan.kernel.find_out_shape = find_out_shape
        self.plan.kernel.run_shaped = run_shaped

    @property
    def capsule(self):
        return PyCapsule_New(&self.plan, "faceage_core.Kernel", NULL)

    @property
    def _addresses(self):
        return {
            "kernel": <size_t>&self.plan,
            "find_out_shape": <size_t>find_out_shape,
            "run_shaped": <size_t>run_shaped,
        }

    def _out_shape_for(self, tuple shape):
        """Return None if the kernel does not take this shape."""
        cdef Job job = self.plan.example
        cdef Shape source_shape, out_shape
        if len(shape) != job.arguments.source.ndim:
            return None
        for axis, length in enumerate(shape):
            source_shape.lengths[axis] = length
        if not reshape(&job, source_shape.lengths, &out_shape):
            return None
        return tuple([out_shape.lengths[axis] for axis in range(out_shape.ndim)])
