# The kernels for other Cython projects. Make a plan in Python with `kernels.plan`, and run it
# without the GIL, from any number of threads. Nothing needs linking; see docs/embedding.md.

from cpython.pycapsule cimport PyCapsule_GetPointer

cdef enum:
    DONE = 0
    NO_MEMORY = -1  # a positive status means that the input's values were refused

cdef struct Kernel:
    size_t source_bytes
    size_t out_bytes
    int (*run)(const Kernel* kernel, const void* source, void* out) noexcept nogil


cdef inline const Kernel* kernel_of(object plan) except NULL:
    """The result is valid while the plan lives."""
    return <const Kernel*>PyCapsule_GetPointer(plan.capsule, "faceage_core.Kernel")


cdef inline int run(const Kernel* kernel, const void* source, void* out) noexcept nogil:
    """Both are C-contiguous, with the plan's shapes and types, and do not overlap."""
    return kernel.run(kernel, source, out)
