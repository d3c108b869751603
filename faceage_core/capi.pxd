# The kernels for other Cython projects. Make a plan in Python with `kernels.plan`, and run it
# without the GIL, from any number of threads. Nothing needs linking; see docs/embedding.md.

from cpython.pycapsule cimport PyCapsule_GetPointer

# A positive status means that the input's values were refused.
cdef enum:
    DONE = 0
    NO_MEMORY = -1
    WRONG_SHAPE = -2

cdef struct Kernel:
    size_t source_bytes  # both for the shape of the plan's example
    size_t out_bytes
    int (*run)(const Kernel* kernel, const void* source, void* out) noexcept nogil
    int source_ndim
    int out_ndim
    int (*find_out_shape)(
        const Kernel* kernel, const Py_ssize_t* shape, Py_ssize_t* out_shape
    ) noexcept nogil
    int (*run_shaped)(
        const Kernel* kernel, const void* source, const Py_ssize_t* shape, void* out
    ) noexcept nogil


cdef inline const Kernel* kernel_of(object plan) except NULL:
    """The result is valid while the plan lives."""
    return <const Kernel*>PyCapsule_GetPointer(plan.capsule, "faceage_core.Kernel")


cdef inline int run(const Kernel* kernel, const void* source, void* out) noexcept nogil:
    """Both are C-contiguous, with the plan's shapes and types, and do not overlap."""
    return kernel.run(kernel, source, out)


cdef inline int find_out_shape(
    const Kernel* kernel, const Py_ssize_t* shape, Py_ssize_t* out_shape
) noexcept nogil:
    """From the `source_ndim` lengths of an input, write the `out_ndim` lengths of its result."""
    return kernel.find_out_shape(kernel, shape, out_shape)


cdef inline int run_shaped(
    const Kernel* kernel, const void* source, const Py_ssize_t* shape, void* out
) noexcept nogil:
    """Like `run`, for an input of any shape. `out` has the shape that `find_out_shape` gives."""
    return kernel.run_shaped(kernel, source, shape, out)
