"""An outside project that uses a kernel without the GIL."""

from faceage_core.capi cimport DONE, Kernel, kernel_of, run


def run_each(plan, const unsigned char[:, ::1] sources, unsigned char[:, ::1] outs):
    """Run the plan on each row of bytes, and return how many succeeded."""
    cdef const Kernel* kernel = kernel_of(plan)
    cdef Py_ssize_t row, done = 0
    assert (kernel.source_bytes, kernel.out_bytes) == (sources.shape[1], outs.shape[1])
    with nogil:
        for row in range(sources.shape[0]):
            done += run(kernel, &sources[row, 0], &outs[row, 0]) == DONE
    return done
