# Orientation histograms of the gradients in a block around every pixel of a row.
# Each row of gradients votes once, into (pixels, bins); a block's histogram is a box sum of votes.
# The sums are direct, since running sums would drift and depend on where a thread started.
# The thesis's block sizes are passed as constants, so that their loops unroll.

from libc.stdint cimport int32_t

from scratch cimport Scratch, take, take_floats
from simd cimport (
    LANES, if_less, load, padded, pick, prefetch, splat, store, vabs, vectors_for, vfloat, vmax,
    vmin, vsqrt
)

cdef struct Gradients:
    Py_ssize_t taps
    const float* smoothing   # symmetric
    const float* derivative  # antisymmetric
    Py_ssize_t block
    Py_ssize_t bins
    float* smoothed
    float* differenced
    int32_t* pixel_of        # for each of the votes of LANES pixels
    float* bin_of
    vfloat* votes            # (vectors of a row, block - 1): the rows before this one
    float* column_sums
    float* pair_sums         # of two columns side by side


cdef inline int allocate_gradients(
    Gradients* g, Scratch* scratch, Py_ssize_t max_columns
) except -1 nogil:
    cdef Py_ssize_t columns = padded(max_columns + g.block - 1), bins = g.bins, pixel, i
    cdef Py_ssize_t row = columns * bins + LANES
    g.smoothed = take_floats(scratch, columns + padded(g.taps))
    g.differenced = take_floats(scratch, columns + padded(g.taps))
    g.pixel_of = <int32_t*>take(scratch, LANES * bins * sizeof(int32_t))
    g.bin_of = take_floats(scratch, LANES * bins)
    for pixel in range(LANES):
        for i in range(bins):
            g.pixel_of[pixel * bins + i], g.bin_of[pixel * bins + i] = pixel, i
    g.votes = <vfloat*>take_floats(scratch, columns * bins * (g.block - 1) + LANES)
    g.column_sums, g.pair_sums = take_floats(scratch, row), take_floats(scratch, row)
    return 0


cdef inline vfloat eighth_turns(vfloat x, vfloat y) noexcept nogil:
    """The direction of (x, y) in 0..8, to 3e-6."""
    cdef vfloat zero = splat(0), across = vabs(x), down = vabs(y)
    cdef vfloat slope = vmin(across, down) / vmax(vmax(across, down), splat(1e-30))
    cdef vfloat square = slope * slope
    # A minimax fit of 4 / pi * atan on 0..1, exact at both ends.
    cdef vfloat angle = splat(-0.014549991) * square + splat(0.066111072)
    angle = angle * square + splat(-0.147418213)
    angle = angle * square + splat(0.246109184)
    angle = angle * square + splat(-0.42346061)
    angle = (angle * square + splat(1.273208557)) * slope
    angle = if_less(across, down, splat(2) - angle, angle)
    angle = if_less(x, zero, splat(4) - angle, angle)
    return if_less(y, zero, splat(8) - angle, angle)


cdef inline void filter_columns(const Gradients* g, vfloat** rows, Py_ssize_t count) noexcept nogil:
    # Mirror-image taps are paired, so that a flat region has a gradient of exactly zero.
    cdef Py_ssize_t taps = g.taps, tap, v
    cdef vfloat middle = splat(g.smoothing[taps // 2] if taps % 2 else 0)
    cdef vfloat smoothed, differenced, above, below
    for v in range(vectors_for(count)):
        smoothed, differenced = middle * rows[taps // 2][v], splat(0)
        for tap in range(taps // 2):
            above, below = rows[tap][v], rows[taps - 1 - tap][v]
            smoothed += splat(g.smoothing[tap]) * (above + below)
            differenced += splat(g.derivative[tap]) * (above - below)
        store(g.smoothed + v * LANES, smoothed)
        store(g.differenced + v * LANES, differenced)


cdef inline void filter_rows(const Gradients* g, Py_ssize_t count) noexcept nogil:
    """Leave the x gradient in `smoothed` and the y gradient in `differenced`."""
    cdef Py_ssize_t taps = g.taps, tap, _v
    cdef vfloat middle = splat(g.smoothing[taps // 2] if taps % 2 else 0), x, y
    cdef float* smoothed = g.smoothed
    cdef float* differenced = g.differenced
    for _v in range(vectors_for(count)):
        x, y = splat(0), middle * load(differenced + taps // 2)
        for tap in range(taps // 2):
            x += splat(g.derivative[tap]) * (load(smoothed + tap) - load(smoothed + taps - 1 - tap))
            y += splat(g.smoothing[tap]) * (
                load(differenced + tap) + load(differenced + taps - 1 - tap)
            )
        store(smoothed, x)
        store(differenced, y)
        smoothed += LANES
        differenced += LANES


cdef inline void cast_votes(
    const Gradients* g, Py_ssize_t vectors, Py_ssize_t block, Py_ssize_t slot
) noexcept nogil:
    """Share each magnitude between the two nearest bins, and sum the last `block` rows."""
    cdef Py_ssize_t bins = g.bins, v, i, row
    cdef const vfloat* magnitudes = <vfloat*>g.smoothed
    cdef const vfloat* angles = <vfloat*>g.differenced
    cdef const int32_t* pixel_of = g.pixel_of
    cdef const vfloat* bin_of = <vfloat*>g.bin_of
    cdef vfloat* votes = g.votes
    cdef vfloat* sums = <vfloat*>g.column_sums
    cdef vfloat circle = splat(bins), bins_per_eighth = splat(bins / 8.0 if bins > 1 else 0)
    cdef vfloat own_magnitudes, own_angles, magnitude, distance, share, total
    for v in range(vectors):
        own_magnitudes, own_angles = magnitudes[v], angles[v]
        for i in range(bins):
            magnitude = pick(own_magnitudes, pixel_of + i * LANES)
            distance = vabs(pick(own_angles, pixel_of + i * LANES) * bins_per_eighth - bin_of[i])
            distance = vmin(distance, circle - distance)
            share = vmax(magnitude - magnitude * distance, splat(0))
            total = votes[0] if block > 1 else splat(0)
            for row in range(1, block - 1):
                total += votes[row]
            votes[slot], sums[v * bins + i] = share, total + share
            votes += block - 1


cdef inline void vote(const Gradients* g, Py_ssize_t columns, Py_ssize_t slot) noexcept nogil:
    """Add the gradients of the row that `filter_columns` began to the column sums."""
    cdef Py_ssize_t count = columns + g.block - 1, v
    cdef vfloat* magnitudes = <vfloat*>g.smoothed
    cdef vfloat* angles = <vfloat*>g.differenced
    cdef vfloat x, y
    filter_rows(g, count)
    for v in range(vectors_for(count)):
        x, y = magnitudes[v], angles[v]
        magnitudes[v], angles[v] = vsqrt(x * x + y * y), eighth_turns(x, y)
    if g.block == 8:
        cast_votes(g, vectors_for(count), 8, slot)
    elif g.block == 5:
        cast_votes(g, vectors_for(count), 5, slot)
    else:
        cast_votes(g, vectors_for(count), g.block, slot)


cdef inline void add_shifted(
    const float* source, Py_ssize_t shift, Py_ssize_t terms, const float* extra, Py_ssize_t count,
    float* target, bint streams,
) noexcept nogil:
    """Sum `terms` copies of a row, each `shift` further on, and the row `extra` if there is one.

    Writes `count` values, but at least one vector. If the target `streams`, its next row follows.
    """
    cdef Py_ssize_t last = max(count - LANES, 0), v, x, term
    cdef vfloat total
    for v in range(vectors_for(count)):
        x = min(v * LANES, last)
        if streams:
            prefetch(target + count + x)
        total = load(source + x)
        for term in range(1, terms):
            total += load(source + x + term * shift)
        store(target + x, total + load(extra + x) if extra else total)


cdef inline void sum_votes(const Gradients* g, Py_ssize_t columns, float* target) noexcept nogil:
    cdef Py_ssize_t bins = g.bins, block = g.block, count = columns * bins
    cdef Py_ssize_t pairs = padded(count + (block - 2) * bins)
    cdef const float* unpaired = g.column_sums + (block - 1) * bins if block % 2 else NULL
    if block == 1:
        add_shifted(g.column_sums, 0, 1, NULL, count, target, True)
        return
    add_shifted(g.column_sums, bins, 2, NULL, pairs, g.pair_sums, False)
    if block == 8:
        add_shifted(g.pair_sums, 2 * bins, 4, NULL, count, target, True)
    else:
        add_shifted(g.pair_sums, 2 * bins, block // 2, unpaired, count, target, True)
