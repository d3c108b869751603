"""Marginals of a chain by sum-product: one pass forwards and one backwards.

A transition matrix is taken as its least value plus the rest. For a random walk that may also
jump, the rest is a narrow band, and only that is multiplied.
"""

from libc.stdint cimport int32_t

from arguments cimport Argument, export
from scratch cimport Scratch, release, take
from simd cimport DOUBLE_LANES, load_doubles, splat_doubles, store_doubles, vdouble

cdef enum:
    NEGATIVE = 1  # the status for that; past it, the status gives a frame that no path reaches
    VECTORS = 4  # of target states, whose sums stay in registers

# One direction of one transition matrix, in strips of VECTORS * DOUBLE_LANES target states.
cdef struct Passage:
    vdouble* rest   # (strips, sources, VECTORS)
    int32_t* spans  # (strips, 2): the sources that are not all zero there
    double least


cdef inline Py_ssize_t strips_for(Py_ssize_t states) noexcept nogil:
    return (states + VECTORS * DOUBLE_LANES - 1) // (VECTORS * DOUBLE_LANES)


cdef int open_passage(
    Passage* passage, Scratch* scratch, const double* matrix, Py_ssize_t states, double least,
    Py_ssize_t source_step, Py_ssize_t target_step,
) except -1 nogil:
    cdef Py_ssize_t width = VECTORS * DOUBLE_LANES, strip, source, first, last, target
    cdef const double* values
    cdef double* row
    cdef bint is_used
    passage.least = least
    passage.rest = <vdouble*>take(scratch, strips_for(states) * states * width * sizeof(double))
    passage.spans = <int32_t*>take(scratch, strips_for(states) * 2 * sizeof(int32_t))
    for strip in range(strips_for(states)):
        first, last = states, 0
        for source in range(states):
            row = <double*>(passage.rest + (strip * states + source) * VECTORS)
            values, is_used = matrix + source * source_step + strip * width * target_step, False
            for target in range(min(width, states - strip * width)):
                row[target] = values[target * target_step] - least
                is_used |= row[target] != 0
            if is_used:
                first, last = min(first, source), source + 1
        passage.spans[2 * strip], passage.spans[2 * strip + 1] = first, last
    return 0


cdef inline void send(
    const Passage* passage, const double* belief, Py_ssize_t states, double* message
) noexcept nogil:
    """Pass on a belief that adds up to one."""
    cdef vdouble sums[2][VECTORS]  # two sets, so that no sum waits for the one before it
    cdef const vdouble* row
    cdef Py_ssize_t strip, source, last, v
    for strip in range(strips_for(states)):
        source, last = passage.spans[2 * strip], passage.spans[2 * strip + 1]
        row = passage.rest + (strip * states + source) * VECTORS
        for v in range(VECTORS):
            sums[0][v], sums[1][v] = splat_doubles(passage.least), splat_doubles(0)
        while source + 1 < last:
            for v in range(VECTORS):
                sums[0][v] += splat_doubles(belief[source]) * row[v]
                sums[1][v] += splat_doubles(belief[source + 1]) * row[VECTORS + v]
            source += 2
            row += 2 * VECTORS
        if source < last:
            for v in range(VECTORS):
                sums[0][v] += splat_doubles(belief[source]) * row[v]
        for v in range(VECTORS):
            store_doubles(message + (strip * VECTORS + v) * DOUBLE_LANES, sums[0][v] + sums[1][v])


cdef inline bint combine(
    const double* first, const double* second, Py_ssize_t states, double* out
) noexcept nogil:
    """Multiply two rows and make the result add up to one, if it can."""
    cdef vdouble sums = splat_doubles(0), product
    cdef double total = 0
    cdef Py_ssize_t whole = states // DOUBLE_LANES, v, state
    for v in range(whole):
        product = load_doubles(first + v * DOUBLE_LANES) * load_doubles(second + v * DOUBLE_LANES)
        store_doubles(out + v * DOUBLE_LANES, product)
        sums += product
    for state in range(whole * DOUBLE_LANES, states):
        out[state] = first[state] * second[state]
        total += out[state]
    for v in range(DOUBLE_LANES):
        total += (<double*>&sums)[v]
    if not total > 1e-300:
        return False
    total = 1 / total
    for state in range(states):
        out[state] *= total
    return True


cdef Py_ssize_t solve(
    const double* evidence, Py_ssize_t frames, Py_ssize_t states, const Passage* passages,
    const int32_t* links, double* message, double* belief, double* out,
) noexcept nogil:
    """Return the first frame that no path reaches, or -1."""
    cdef Py_ssize_t frame, state
    for state in range(states):
        message[state] = 1
    for frame in range(frames):
        if frame:
            send(&passages[2 * links[frame - 1]], out + (frame - 1) * states, states, message)
        if not combine(message, evidence + frame * states, states, out + frame * states):
            return frame
    for state in range(states):
        message[state] = 1
    for frame in range(frames - 2, -1, -1):
        if not combine(message, evidence + (frame + 1) * states, states, belief):
            return frame
        send(&passages[2 * links[frame] + 1], belief, states, message)
        if not combine(message, out + frame * states, states, out + frame * states):
            return frame
    return -1


cdef inline double least_of(const double* values, Py_ssize_t count) noexcept nogil:
    cdef double leasts[32]  # as many running minima as fill some vectors
    cdef Py_ssize_t whole = count // 32, block, i
    for i in range(32):
        leasts[i] = values[0]
    for block in range(whole):
        for i in range(32):
            leasts[i] = min(leasts[i], values[32 * block + i])
    for i in range(32 * whole, count):
        leasts[0] = min(leasts[0], values[i])
    for i in range(32):
        leasts[0] = min(leasts[0], leasts[i])
    return leasts[0]


cdef int solve_chains(const Argument* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Takes the evidence, the output, the transitions, and each step's kind of those."""
    cdef Py_ssize_t frames = arguments[0].rows, states = arguments[0].columns, kind, chain, failed
    cdef Py_ssize_t kinds = arguments[2].planes
    cdef size_t row_bytes = strips_for(states) * VECTORS * sizeof(vdouble)
    cdef Scratch scratch = Scratch(NULL)
    cdef Passage* passages
    cdef const double* values
    cdef double* message
    cdef double* belief
    cdef double least
    try:
        message, belief = <double*>take(&scratch, row_bytes), <double*>take(&scratch, row_bytes)
        passages = <Passage*>take(&scratch, 2 * kinds * sizeof(Passage))
        for kind in range(kinds):
            values = <double*>arguments[2].data + kind * states * states
            least = least_of(values, states * states)
            if least < 0:
                return NEGATIVE
            open_passage(&passages[2 * kind], &scratch, values, states, least, states, 1)
            open_passage(&passages[2 * kind + 1], &scratch, values, states, least, 1, states)
        for chain in range(start, stop):
            values = <double*>arguments[0].data + chain * frames * states
            if least_of(values, frames * states) < 0:
                return NEGATIVE
            failed = solve(
                values, frames, states, passages, <int32_t*>arguments[3].data, message, belief,
                <double*>arguments[1].data + chain * frames * states,
            )
            if failed >= 0:
                return NEGATIVE + 1 + failed
    finally:
        release(&scratch)
    return 0


marginals = export(solve_chains)
