"""An outside project that uses a kernel without the GIL."""

from faceage_core.capi cimport DONE, WRONG_SHAPE, Kernel, find_out_shape, kernel_of, run, run_shaped

import numpy as np


def run_each(plan, const unsigned char[:, ::1] sources, unsigned char[:, ::1] outs):
    """Run the plan on each row of bytes, and return how many succeeded."""
    cdef const Kernel* kernel = kernel_of(plan)
    cdef Py_ssize_t row, done = 0
    assert (kernel.source_bytes, kernel.out_bytes) == (sources.shape[1], outs.shape[1])
    with nogil:
        for row in range(sources.shape[0]):
            done += run(kernel, &sources[row, 0], &outs[row, 0]) == DONE
    return done


def run_on(plan, source):
    """Return the plan's result for an input of any shape."""
    cdef const Kernel* kernel = kernel_of(plan)
    cdef Py_ssize_t[::1] shape = np.array(source.shape, np.intp)
    cdef Py_ssize_t[::1] out_shape = np.empty(kernel.out_ndim, np.intp)
    assert source.ndim == kernel.source_ndim
    assert find_out_shape(kernel, &shape[0], &out_shape[0]) == DONE
    out = np.full(tuple(out_shape), 77, plan.out_dtype)
    cdef const unsigned char[::1] source_bytes = source.ravel().view(np.uint8)
    cdef unsigned char[::1] out_bytes = out.ravel().view(np.uint8)
    cdef int status
    with nogil:
        status = run_shaped(kernel, &source_bytes[0], &shape[0], &out_bytes[0])
    assert status == DONE
    return out


def refuses_shape(plan, lengths):
    cdef const Kernel* kernel = kernel_of(plan)
    cdef Py_ssize_t[2] shape = lengths
    cdef Py_ssize_t[3] out_shape
    if find_out_shape(kernel, shape, out_shape) == DONE:
        return False
    return run_shaped(kernel, NULL, shape, NULL) == WRONG_SHAPE
