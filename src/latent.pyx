"""Exact inference, and the dual solver's steps, for age and a second label with hidden states.

A joint state numbers the regions' states as digits, the first region's highest. Rows over ages
are padded to whole vectors of any level, with scores so low that they never win.
"""

from libc.stdint cimport int32_t, int64_t

from scratch cimport Scratch, release, take_floats
from simd cimport LANES, if_less, load, splat, store, sum_lanes, vfloat, vmax

cdef float LOWEST = -1e30

cdef struct Shape:
    Py_ssize_t ages  # padded
    Py_ssize_t labels
    Py_ssize_t regions
    Py_ssize_t states
    Py_ssize_t joint_states

cdef struct Scores:
    const float* ages
    const float* labels
    const float* states  # (regions, states)
    const float* table   # (joint states, labels, ages)

cdef struct Choice:
    int32_t state
    int32_t label
    int32_t age


cdef inline Py_ssize_t first_highest(
    const float* values, const float* added, Py_ssize_t count
) noexcept nogil:
    cdef float top = LOWEST, value
    cdef Py_ssize_t best = 0, i
    for i in range(count):
        value = values[i] + added[i]
        best, top = i if value > top else best, max(top, value)
    return best


cdef inline Py_ssize_t first_best_row(const float* tops, const float* rows) noexcept nogil:
    """Break a tie by the row, since which lane an age falls in depends on the CPU level."""
    cdef float top = tops[0], row = -LOWEST
    cdef Py_ssize_t lane
    for lane in range(1, LANES):
        top = max(top, tops[lane])
    for lane in range(LANES):
        row = min(row, -LOWEST if tops[lane] < top else rows[lane])
    return <Py_ssize_t>row


cdef Choice best_choice(const Shape* shape, const Scores* scores, float* sums) noexcept nogil:
    """Try every choice, and return the first best one. `sums` has room for the joint states."""
    cdef float base
    cdef const float* row = scores.table
    cdef vfloat highest, tops = splat(LOWEST), rows = splat(0), number = splat(0)
    cdef Py_ssize_t count = 1, region, state, digit, label, v, age, best_row
    sums[0] = 0
    for region in range(shape.regions):
        for state in range(count - 1, -1, -1):
            base = sums[state]
            for digit in range(shape.states):
                sums[state * shape.states + digit] = (
                    base + scores.states[region * shape.states + digit]
                )
        count *= shape.states
    # Each lane keeps its best score and that one's row, so that no branch depends on a score.
    for state in range(count):
        for label in range(shape.labels):
            highest = load(row) + load(scores.ages)
            for v in range(1, shape.ages // LANES):
                highest = vmax(highest, load(row + v * LANES) + load(scores.ages + v * LANES))
            highest += splat(sums[state] + scores.labels[label])
            rows, tops = if_less(tops, highest, number, rows), vmax(tops, highest)
            number += splat(1)
            row += shape.ages
    best_row = first_best_row(<float*>&tops, <float*>&rows)
    age = first_highest(scores.table + best_row * shape.ages, scores.ages, shape.ages)
    return Choice(best_row // shape.labels, best_row % shape.labels, age)


cdef inline Py_ssize_t state_of(
    const Shape* shape, Py_ssize_t joint_state, Py_ssize_t region
) noexcept nogil:
    cdef Py_ssize_t _later
    for _later in range(region + 1, shape.regions):
        joint_state //= shape.states
    return joint_state % shape.states


cdef float score_of(const Shape* shape, const Scores* scores, Choice choice) noexcept nogil:
    cdef float total = scores.ages[choice.age] + scores.labels[choice.label]
    cdef Py_ssize_t row = choice.state * shape.labels + choice.label, region
    for region in range(shape.regions):
        total += scores.states[region * shape.states + state_of(shape, choice.state, region)]
    return total + scores.table[row * shape.ages + choice.age]


def infer(
    Py_ssize_t start, Py_ssize_t stop, *, const float[:, ::1] ages, const float[:, ::1] labels,
    const float[:, :, ::1] states, const float[:, :, ::1] table, int32_t[:, ::1] choices,
    float[::1] best,
):
    """Fill `choices`, (N, 3) of joint state, label and age, and their scores."""
    cdef Shape shape = Shape(
        ages.shape[1], labels.shape[1], states.shape[1], states.shape[2], table.shape[0]
    )
    cdef Scratch scratch = Scratch(NULL)
    cdef Choice* chosen = <Choice*>&choices[0, 0]
    cdef Scores scores
    cdef float* sums
    cdef Py_ssize_t i
    with nogil:
        sums = take_floats(&scratch, shape.joint_states)
        for i in range(start, stop):
            scores = Scores(&ages[i, 0], &labels[i, 0], &states[i, 0, 0], &table[0, 0, 0])
            chosen[i] = best_choice(&shape, &scores, sums)
            best[i] = score_of(&shape, &scores, chosen[i])
        release(&scratch)


cdef inline float dot(const float* a, const float* b, Py_ssize_t count) noexcept nogil:
    cdef vfloat total = splat(0)
    cdef Py_ssize_t v
    for v in range(count // LANES):
        total += load(a + v * LANES) * load(b + v * LANES)
    return sum_lanes(total)


cdef inline void add_scaled(
    float* target, float scale, const float* source, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(count // LANES):
        store(target, load(target) + splat(scale) * load(source + v * LANES))
        target += LANES


def improve(
    *, const float[:, :, ::1] features, const float[:, ::1] age_losses,
    const float[:, ::1] label_losses, const float[:, ::1] basis, const float[:, ::1] likeness,
    float table_gain, float[:, ::1] age_weights, float[:, ::1] label_weights,
    float[:, :, ::1] state_weights, float[:, :, ::1] table, int32_t[:, :, ::1] choices,
    float[:, ::1] shares, const int64_t[::1] order,
):
    """For each sample in `order`, move dual weight from its worst held choice to the best one.

    `features` is (N, regions, padded length). Age a has the weights `basis[:, a] @ age_weights`,
    and `likeness` is `basis.T @ basis`. `choices` and `shares` are each sample's dual variables.
    """
    cdef Shape shape = Shape(
        table.shape[2], table.shape[1], features.shape[1], state_weights.shape[1], table.shape[0]
    )
    cdef Py_ssize_t length = features.shape[2], whole = shape.regions * length
    cdef Py_ssize_t turn, i, k, region, slot, source, target, gained, lost
    cdef Scratch scratch = Scratch(NULL)
    cdef Scores scores
    cdef Choice best, worst
    cdef Choice* held
    cdef const float* x
    cdef float* ages
    cdef float* labels
    cdef float* states
    cdef float* sums
    cdef float* gained_row
    cdef float* lost_row
    cdef float value, least, most, size, distance, ages_apart, step
    with nogil:
        ages = take_floats(
            &scratch, shape.ages + shape.labels + shape.regions * shape.states + shape.joint_states
        )
        labels = ages + shape.ages
        states = labels + shape.labels
        sums = states + shape.regions * shape.states
        scores = Scores(ages, labels, states, &table[0, 0, 0])
        for turn in range(order.shape[0]):
            i = order[turn]
            x, held = &features[i, 0, 0], <Choice*>&choices[i, 0, 0]
            for k in range(shape.ages):
                ages[k] = age_losses[i, k]
            for k in range(basis.shape[0]):
                add_scaled(ages, dot(&age_weights[k, 0], x, whole), &basis[k, 0], shape.ages)
            for k in range(shape.labels):
                labels[k] = label_losses[i, k] + dot(&label_weights[k, 0], x, whole)
            for region in range(shape.regions):
                for k in range(shape.states):
                    states[region * shape.states + k] = dot(
                        &state_weights[region, k, 0], x + region * length, length
                    )

            # The best choice takes its own slot, or an empty one; failing both, the best held does.
            best = best_choice(&shape, &scores, sums)
            least, most, source, target, k = -LOWEST, LOWEST, 0, 0, -1
            for slot in range(shares.shape[1]):
                if shares[i, slot] == 0:
                    k = slot
                    continue
                value = score_of(&shape, &scores, held[slot])
                if value < least:
                    least, source = value, slot
                if value > most:
                    most, target = value, slot
            value = score_of(&shape, &scores, best)
            if value > most and k >= 0:
                most, target = value, k
                held[target] = best
            if most <= least:
                continue

            best, worst = held[target], held[source]
            size = dot(x, x, whole)
            ages_apart = likeness[best.age, best.age] + likeness[worst.age, worst.age]
            distance = size * (ages_apart - 2 * likeness[best.age, worst.age])
            distance += table_gain * ages_apart
            if best.label != worst.label:
                distance += 2 * size
            elif best.state == worst.state:
                distance -= 2 * table_gain * likeness[best.age, worst.age]
            for region in range(shape.regions):
                if state_of(&shape, best.state, region) != state_of(&shape, worst.state, region):
                    distance += 2 * dot(x + region * length, x + region * length, length)
            step = shares[i, source]
            if step * distance > most - least:
                step = (most - least) / distance
            shares[i, source] -= step
            shares[i, target] += step

            for k in range(basis.shape[0]):
                value = basis[k, worst.age] - basis[k, best.age]
                if value != 0:
                    add_scaled(&age_weights[k, 0], step * value, x, whole)
            if best.label != worst.label:
                add_scaled(&label_weights[worst.label, 0], step, x, whole)
                add_scaled(&label_weights[best.label, 0], -step, x, whole)
            for region in range(shape.regions):
                lost = state_of(&shape, best.state, region)
                gained = state_of(&shape, worst.state, region)
                if gained != lost:
                    add_scaled(&state_weights[region, gained, 0], step, x + region * length, length)
                    add_scaled(&state_weights[region, lost, 0], -step, x + region * length, length)
            gained_row = &table[worst.state, worst.label, 0]
            lost_row = &table[best.state, best.label, 0]
            add_scaled(gained_row, table_gain * step, &likeness[worst.age, 0], shape.ages)
            add_scaled(lost_row, -table_gain * step, &likeness[best.age, 0], shape.ages)
        release(&scratch)
