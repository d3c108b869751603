# Orientation histograms of the gradients in a block around every pixel of a row.
# Each row of gradients votes once, into (pixels, bins); a block's histogram is a box sum of votes.
# The sums are direct, since running sums would drift and depend on where a thread started.
# The thesis's block sizes and filter are passed as constants, so that their loops unroll.

from libc.stdint cimport int32_t

from scratch cimport Scratch, take, take_floats
from simd cimport (
    LANES, eight_further, if_less, load, padded, pick, prefetch, splat, splat_eights, store, vabs,
    vectors_for, vfloat, vmax, vmin, vsqrt
)

cdef enum:
    DEFAULT_TAPS = 7

cdef struct Filter:
    Py_ssize_t taps
    const float* smoothing   # symmetric
    const float* derivative  # antisymmetric

cdef struct Gradients:
    Filter filter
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
    cdef Py_ssize_t columns = padded(max_columns + g.block + LANES), bins = g.bins, pixel, i
    cdef Py_ssize_t row = columns * bins + LANES
    g.smoothed = take_floats(scratch, columns + padded(g.filter.taps))
    g.differenced = take_floats(scratch, columns + padded(g.filter.taps))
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


cdef inline Filter default_filter(const Filter* filter, float* weights) noexcept nogil:
    """A copy in local memory, which no store can touch, so that it may stay in registers."""
    cdef Py_ssize_t tap
    for tap in range(DEFAULT_TAPS):
        weights[tap], weights[DEFAULT_TAPS + tap] = filter.smoothing[tap], filter.derivative[tap]
    return Filter(DEFAULT_TAPS, weights, weights + DEFAULT_TAPS)


cdef inline void filter_columns_by(
    const Gradients* g, Filter filter, vfloat** rows, Py_ssize_t count
) noexcept nogil:
    # Mirror-image taps are paired, so that a flat region has a gradient of exactly zero.
    cdef Py_ssize_t taps = filter.taps, tap, v
    cdef vfloat* all_smoothed = <vfloat*>g.smoothed
    cdef vfloat* all_differenced = <vfloat*>g.differenced
    cdef vfloat middle = splat(filter.smoothing[taps // 2] if taps % 2 else 0)
    cdef vfloat smoothed, differenced, above, below
    for v in range(vectors_for(count)):
        smoothed, differenced = middle * rows[taps // 2][v], splat(0)
        for tap in range(taps // 2):
            above, below = rows[tap][v], rows[taps - 1 - tap][v]
            smoothed += splat(filter.smoothing[tap]) * (above + below)
            differenced += splat(filter.derivative[tap]) * (above - below)
        all_smoothed[v], all_differenced[v] = smoothed, differenced


cdef inline void filter_columns(const Gradients* g, vfloat** rows, Py_ssize_t count) noexcept nogil:
    cdef float weights[2 * DEFAULT_TAPS]
    if g.filter.taps == DEFAULT_TAPS:
        filter_columns_by(g, default_filter(&g.filter, weights), rows, count)
    else:
        filter_columns_by(g, g.filter, rows, count)


cdef inline void filter_rows(const Gradients* g, Filter filter, Py_ssize_t count) noexcept nogil:
    """Leave the x gradient in `smoothed` and the y gradient in `differenced`."""
    cdef Py_ssize_t taps = filter.taps, tap, _v
    cdef vfloat middle = splat(filter.smoothing[taps // 2] if taps % 2 else 0), x, y
    cdef float* smoothed = g.smoothed
    cdef float* differenced = g.differenced
    for _v in range(vectors_for(count)):
        x, y = splat(0), middle * load(differenced + taps // 2)
        for tap in range(taps // 2):
            x += splat(filter.derivative[tap]) * (
                load(smoothed + tap) - load(smoothed + taps - 1 - tap)
            )
            y += splat(filter.smoothing[tap]) * (
                load(differenced + tap) + load(differenced + taps - 1 - tap)
            )
        (<vfloat*>smoothed)[0], (<vfloat*>differenced)[0] = x, y
        smoothed += LANES
        differenced += LANES


cdef inline vfloat share_of(vfloat magnitude, vfloat distance, vfloat circle) noexcept nogil:
    """What a bin gets, at that distance from the gradient on a circle of so many bins."""
    distance = vabs(distance)
    distance = vmin(distance, circle - distance)
    return vmax(magnitude - magnitude * distance, splat(0))


cdef inline void cast_votes(
    const Gradients* g, Py_ssize_t vectors, Py_ssize_t block, Py_ssize_t y
) noexcept nogil:
    """Share each magnitude between the two nearest bins, and sum the last `block` rows."""
    # The slot follows the row's place in the image, so sums round alike wherever a strip began.
    cdef Py_ssize_t slots = max(block - 1, 1), slot = (y + slots) % slots
    cdef Py_ssize_t bins = g.bins, v, i, row
    cdef const vfloat* magnitudes = <vfloat*>g.smoothed
    cdef const vfloat* angles = <vfloat*>g.differenced
    cdef const int32_t* pixel_of = g.pixel_of
    cdef const vfloat* bin_of = <vfloat*>g.bin_of
    cdef vfloat* votes = g.votes
    cdef vfloat* sums = <vfloat*>g.column_sums
    cdef vfloat circle = splat(bins), bins_per_eighth = splat(bins / 8.0 if bins > 1 else 0)
    cdef vfloat own_magnitudes, own_angles, distance, share, total
    for v in range(vectors):
        own_magnitudes, own_angles = magnitudes[v], angles[v]
        for i in range(bins):
            distance = pick(own_angles, pixel_of + i * LANES) * bins_per_eighth - bin_of[i]
            share = share_of(pick(own_magnitudes, pixel_of + i * LANES), distance, circle)
            total = votes[0] if block > 1 else splat(0)
            for row in range(1, block - 1):
                total += votes[row]
            votes[slot], sums[v * bins + i] = share, total + share
            votes += block - 1


cdef inline void default_histograms(
    const Gradients* g, Py_ssize_t columns, Py_ssize_t y, float* target
) noexcept nogil:
    """Vote and sum in one pass, for 8 bins and blocks of 8, where a vector holds whole pixels.

    Down the image, a vector's votes are the last row's and the sums of six earlier pairs of rows.
    Along the row, the sums of 2 and 4 columns stay in registers.
    """
    cdef Py_ssize_t pixels = max(LANES // 8, 1)  # in a vector
    cdef Py_ssize_t count = vectors_for(8 * columns), finished = -((7 + pixels - 1) // pixels)
    cdef Py_ssize_t six_back = (y + 12) % 6, four_back = (y + 14) % 6, two_back = (y + 16) % 6
    cdef Py_ssize_t wanted = count if target else 0, _i
    cdef const float* magnitudes = g.smoothed
    cdef const float* angles = g.differenced
    cdef vfloat* votes = g.votes
    cdef vfloat bins = load(g.bin_of), column = splat(0), before, share, two_rows
    # The latest sums of 2 and of 4 columns, each numbered by its age in vectors.
    cdef vfloat two0, two1, two2, four0, four1, four2, four3, four4
    two0 = two1 = four0 = four1 = four2 = four3 = splat(0)
    while finished < count:
        for _i in range(4):  # unrolled, so that ageing costs no moves
            share = share_of(splat_eights(magnitudes), splat_eights(angles) - bins, splat(8))
            two_rows, before = share + votes[6], column
            column = (two_rows + votes[two_back]) + (votes[four_back] + votes[six_back])
            votes[6], votes[six_back] = share, two_rows
            two2, two1, two0 = two1, two0, before + eight_further(before, column)
            four4, four3, four2, four1 = four3, four2, four1, four0
            four0 = (two2 if pixels == 1 else two1) + two0
            if <size_t>finished < <size_t>wanted:  # and not negative
                if _i % (16 // LANES) == 0:  # once for each cache line
                    prefetch(target + (count + finished) * LANES)
                store(target + finished * LANES, (four4 if pixels == 1 else four2) + four0)
            magnitudes += pixels
            angles += pixels
            votes += 7
            finished += 1


cdef inline void add_shifted(
    const float* source, Py_ssize_t shift, Py_ssize_t terms, const float* extra, Py_ssize_t count,
    float* target, bint streams,
) noexcept nogil:
    """Sum `terms` copies of a row, each `shift` further on, and the row `extra` if there is one.

    Writes whole vectors. If the target `streams`, its next row follows.
    """
    cdef Py_ssize_t v, x, term
    cdef vfloat total
    for v in range(vectors_for(count)):
        x = v * LANES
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


cdef inline void vote(
    const Gradients* g, Py_ssize_t columns, Py_ssize_t y, float* target
) noexcept nogil:
    """Finish the row that `filter_columns` began. Write its histograms, if there is a target."""
    cdef Py_ssize_t count = columns + g.block - 1, v
    cdef vfloat* magnitudes = <vfloat*>g.smoothed
    cdef vfloat* angles = <vfloat*>g.differenced
    cdef vfloat across, down
    cdef float weights[2 * DEFAULT_TAPS]
    if g.filter.taps == DEFAULT_TAPS:
        filter_rows(g, default_filter(&g.filter, weights), count)
    else:
        filter_rows(g, g.filter, count)
    for v in range(vectors_for(count)):
        across, down = magnitudes[v], angles[v]
        magnitudes[v] = vsqrt(across * across + down * down)
        angles[v] = eighth_turns(across, down)
    if LANES >= 8 and g.block == 8 and g.bins == 8:
        default_histograms(g, columns, y, target)
        return
    if g.block == 8:
        cast_votes(g, vectors_for(count), 8, y)
    elif g.block == 5:
        cast_votes(g, vectors_for(count), 5, y)
    else:
        cast_votes(g, vectors_for(count), g.block, y)
    if target:
        sum_votes(g, columns, target)
