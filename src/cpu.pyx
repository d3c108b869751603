"""Which instruction sets this processor and its operating system can run.

It asks the processor itself. The compilers' `__builtin_cpu_supports` would need a table from their
runtime library, which clang-cl does not link.
"""

from libc.stdint cimport uint32_t


cdef extern from *:
    """
    #include <stdint.h>
    typedef struct { uint32_t eax, ebx, ecx, edx; } Registers;

    static Registers ask_cpuid(uint32_t leaf) {
        Registers found = {0, 0, 0, 0};
    #ifdef __x86_64__
        __asm__ volatile("cpuid"
                         : "=a"(found.eax), "=b"(found.ebx), "=c"(found.ecx), "=d"(found.edx)
                         : "a"(leaf), "c"(0));
    #endif
        return found;
    }

    static uint32_t saved_registers(void) {
        uint32_t low = 0;
    #ifdef __x86_64__
        __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
    #endif
        return low;
    }
    """
    ctypedef struct Registers:
        uint32_t eax, ebx, ecx, edx

    Registers ask_cpuid(uint32_t leaf)  # all zero on other processors than x86-64
    uint32_t saved_registers()          # by the system, when it switches threads

    bint BUILT_ALL_LEVELS  # from meson.build

cdef enum:
    # In ECX of leaf 1.
    FMA = 1 << 12
    MOVBE = 1 << 22
    OSXSAVE = 1 << 27  # without it, asking for the saved registers is illegal
    AVX = 1 << 28
    F16C = 1 << 29
    # In ECX of leaf 0x80000001.
    LZCNT = 1 << 5
    # In EBX of leaf 7.
    BMI1 = 1 << 3
    AVX2 = 1 << 5
    BMI2 = 1 << 8
    AVX512F = 1 << 16
    AVX512DQ = 1 << 17
    AVX512CD = 1 << 28
    AVX512BW = 1 << 30
    # In the saved registers.
    AVX_REGISTERS = 0b110
    AVX512_REGISTERS = 0b11100000

cdef uint32_t AVX512VL = 1U << 31  # too large for an enum


cdef bint has_all(uint32_t bits, uint32_t wanted):
    return bits & wanted == wanted


cdef bint runs_v3():
    cdef uint32_t last_leaf = ask_cpuid(0).eax
    return (
        last_leaf >= 7
        and has_all(ask_cpuid(1).ecx, FMA | MOVBE | OSXSAVE | AVX | F16C)
        and has_all(ask_cpuid(0x80000001U).ecx, LZCNT)
        and has_all(ask_cpuid(7).ebx, BMI1 | AVX2 | BMI2)
        and has_all(saved_registers(), AVX_REGISTERS)
    )


cdef bint also_runs_v4():
    return (
        has_all(ask_cpuid(7).ebx, AVX512F | AVX512DQ | AVX512CD | AVX512BW | AVX512VL)
        and has_all(saved_registers(), AVX512_REGISTERS)
    )


def supported_levels():
    """Return the CPU levels that were built and can run here, slowest first."""
    if not BUILT_ALL_LEVELS or not runs_v3():
        return ("baseline",)
    if not also_runs_v4():
        return ("baseline", "x86-64-v3")
    return ("baseline", "x86-64-v3", "x86-64-v4")
