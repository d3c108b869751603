"""Which instruction sets this processor and its operating system can run."""

cdef extern from *:
    """
    #ifdef __x86_64__
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define RUNS_V3 (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))
    #define RUNS_V4 (RUNS_V3 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") \
                     && HAS("avx512dq") && HAS("avx512vl"))
    """
    bint RUNS_V3
    bint RUNS_V4


def supported_levels():
    """Return the CPU levels that can run here, slowest first."""
    levels = ["baseline"]
    if RUNS_V3:
        levels.append("x86-64-v3")
    if RUNS_V4:
        levels.append("x86-64-v4")
    return tuple(levels)
