# From bit patterns to scikit-image's labels, in arithmetic that vectorises (a table would not).
# Patterns of more than 32 points take several words, `count` apart; only uniform methods get them.

from libc.stdint cimport uint8_t, uint32_t

cdef enum Method:
    DEFAULT
    ROR
    UNIFORM
    NRI_UNIFORM

cdef enum:
    WORD_BITS = 32
    ROTATION_BLOCK = 64

ctypedef fused pattern_t:
    uint8_t
    uint32_t


cdef inline pattern_t count_ones(pattern_t bits) noexcept nogil:
    cdef pattern_t pairs = <pattern_t>0x55555555U
    cdef pattern_t nibbles = <pattern_t>0x33333333U
    cdef pattern_t octets = <pattern_t>0x0f0f0f0fU
    bits = (bits & pairs) + ((bits >> 1) & pairs)
    bits = (bits & nibbles) + ((bits >> 2) & nibbles)
    bits = (bits & octets) + (bits >> 4 & octets)
    if pattern_t is uint32_t:
        bits += bits >> 8
        bits = (bits + (bits >> 16)) & 63
    return bits


cdef inline void least_rotations(pattern_t* patterns, Py_ssize_t count, int points) noexcept nogil:
    cdef pattern_t rotated[ROTATION_BLOCK]
    cdef pattern_t top_bit = <pattern_t>1 << (points - 1)
    cdef Py_ssize_t _block, _turn, i
    for _block in range(count // ROTATION_BLOCK):
        for i in range(ROTATION_BLOCK):
            rotated[i] = patterns[i]
        for _turn in range(points - 1):
            for i in range(ROTATION_BLOCK):
                rotated[i] = (rotated[i] >> 1) | (top_bit if rotated[i] & 1 else 0)
                patterns[i] = min(patterns[i], rotated[i])
        patterns += ROTATION_BLOCK


cdef inline void uniform_labels(
    pattern_t* patterns, Py_ssize_t count, int points, int words, bint by_rotation
) noexcept nogil:
    """Label patterns whose ones form at most one run around the circle; lump the rest."""
    cdef pattern_t size = points, mixed = points * (points - 1) + 2 if by_rotation else points + 1
    cdef pattern_t bits, before, run_starts, ones, runs, start, turn, label
    cdef Py_ssize_t i, word
    for i in range(count):
        ones = runs = start = 0
        before = patterns[(words - 1) * count + i] >> (points - 1) % WORD_BITS
        for word in range(words):
            bits = patterns[word * count + i]
            run_starts = bits & ~(bits + bits + before)
            before = bits >> (8 * sizeof(pattern_t) - 1)
            ones += count_ones(bits)
            runs += count_ones(run_starts)
            turn = word * WORD_BITS + count_ones(<pattern_t>(run_starts - 1))
            start = turn if run_starts else start
        label = ones
        if by_rotation:
            turn = size - start if start else 0
            label = 1 + (ones - 1) * size + turn if ones else 0
        patterns[i] = label if runs <= 1 else mixed


cdef inline void relabel(
    pattern_t* patterns, Py_ssize_t count, int points, Method method
) noexcept nogil:
    """Replace `count` patterns, a multiple of 64, by their labels."""
    cdef int words = (points + WORD_BITS - 1) // WORD_BITS
    # Constant arguments give each common case a loop without branches.
    if method == ROR:
        least_rotations(patterns, count, points)
    elif words > 1:
        uniform_labels(patterns, count, points, words, method == NRI_UNIFORM)
    elif method == UNIFORM:
        uniform_labels(patterns, count, points, 1, False)
    elif method == NRI_UNIFORM:
        uniform_labels(patterns, count, points, 1, True)
