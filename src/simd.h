/* Vectors as wide as the CPU level being compiled, on the vector extensions of GCC and Clang.
   Arithmetic uses the ordinary operators; this header adds only what has no operator. */
#ifndef FACEAGE_SIMD_H
#define FACEAGE_SIMD_H

#include <stdint.h>

#if defined(__AVX512F__)
#define LANES 16
#define X86(op) _mm512_##op
#define EACH_LANE(f, ...) FOUR(f, 0, __VA_ARGS__), FOUR(f, 4, __VA_ARGS__), \
                          FOUR(f, 8, __VA_ARGS__), FOUR(f, 12, __VA_ARGS__)
#elif defined(__AVX2__)
#define LANES 8
#define X86(op) _mm256_##op
#define EACH_LANE(f, ...) FOUR(f, 0, __VA_ARGS__), FOUR(f, 4, __VA_ARGS__)
#else
#define LANES 4
#define EACH_LANE(f, ...) FOUR(f, 0, __VA_ARGS__)
#ifdef __SSE2__
#define X86(op) _mm_##op
#endif
#endif
#define FOUR(f, i, ...) f(i, __VA_ARGS__), f(i + 1, __VA_ARGS__), \
                        f(i + 2, __VA_ARGS__), f(i + 3, __VA_ARGS__)
#define DOUBLE_LANES (LANES / 2)

#ifdef X86
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef double vdouble __attribute__((vector_size(4 * LANES)));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef uint32_t vbits __attribute__((vector_size(4 * LANES)));

typedef vfloat loose_vfloat __attribute__((aligned(4)));
typedef vdouble loose_vdouble __attribute__((aligned(8)));

INLINE vfloat load(const float *from) { return *(const loose_vfloat *)from; }
INLINE void store(float *to, vfloat v) { *(loose_vfloat *)to = v; }
INLINE vdouble load_doubles(const double *from) { return *(const loose_vdouble *)from; }
INLINE void store_doubles(double *to, vdouble v) { *(loose_vdouble *)to = v; }

#define SAME(i, x) x
INLINE vfloat splat(float x) { return (vfloat){EACH_LANE(SAME, x)}; }

/* a < b ? x : y, lane by lane. */
INLINE vfloat if_less(vfloat a, vfloat b, vfloat x, vfloat y) {
    vint less = a < b;
    return (vfloat)((less & (vint)x) | (~less & (vint)y));
}

INLINE vfloat vabs(vfloat v) { return (vfloat)((vint)v & INT32_MAX); }

#ifdef X86
#define vmin X86(min_ps)
#define vmax X86(max_ps)
#define vsqrt X86(sqrt_ps)
#define sqrt_doubles X86(sqrt_pd)
#else
#define ROOT(i, v) __builtin_sqrtf(v[i])
INLINE vfloat vmin(vfloat a, vfloat b) { return if_less(a, b, a, b); }
INLINE vfloat vmax(vfloat a, vfloat b) { return if_less(b, a, a, b); }
INLINE vfloat vsqrt(vfloat v) { return (vfloat){EACH_LANE(ROOT, v)}; }
INLINE vdouble sqrt_doubles(vdouble v) {
    return (vdouble){__builtin_sqrt(v[0]), __builtin_sqrt(v[1])};
}
#endif

INLINE int any_less(vfloat a, vfloat b) {
#if LANES == 16
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ) != 0;
#elif defined(X86)
    return X86(movemask_ps)((vfloat)(a < b)) != 0;
#else
    vint less = a < b;
    return (less[0] | less[1] | less[2] | less[3]) != 0;
#endif
}

/* v * 2^n, where the whole number n is held in the low bits of each lane of `exponent`. */
INLINE vfloat add_to_exponent(vfloat v, vfloat exponent) {
    return (vfloat)((vbits)v + ((vbits)exponent << 23));
}

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vint){__VA_ARGS__})
#endif

/* Of two vectors cut into runs of `run` lanes: the even runs of both, and the odd runs of both. */
#define EVEN_RUNS(i, run) ((i) & (run) ? LANES + (i) - (run) : (i))
#define ODD_RUNS(i, run) ((i) & (run) ? LANES + (i) : ((i) + (run)) % LANES)
#define EVEN(a, b, run) SHUFFLE(a, b, EACH_LANE(EVEN_RUNS, run))
#define ODD(a, b, run) SHUFFLE(a, b, EACH_LANE(ODD_RUNS, run))

#define UNROLLED _Pragma("GCC unroll 16")
#define EXCHANGE(rows, count, run, apart) \
    UNROLLED for (int i = 0; i < (count); i++) \
        if ((run) < LANES && !(i & (apart))) { \
            vfloat a = (vfloat)rows[i], b = (vfloat)rows[i + (apart)]; \
            rows[i] = (__typeof__(rows[0]))EVEN(a, b, run); \
            rows[i + (apart)] = (__typeof__(rows[0]))ODD(a, b, run); \
        }

/* Transpose a square of LANES vectors in place. */
INLINE void transpose(vfloat *rows) {
    EXCHANGE(rows, LANES, 1, 1)
    EXCHANGE(rows, LANES, 2, 2)
    EXCHANGE(rows, LANES, 4, 4)
    EXCHANGE(rows, LANES, 8, 8)
}

INLINE void transpose_doubles(vdouble *rows) {
    EXCHANGE(rows, DOUBLE_LANES, 2, 1)
    EXCHANGE(rows, DOUBLE_LANES, 4, 2)
    EXCHANGE(rows, DOUBLE_LANES, 8, 4)
}

#define FOLD(rows, run) \
    UNROLLED for (int i = 0; i < (run) && (run) < LANES; i++) \
        rows[i] = EVEN(rows[i], rows[i + (run)], run) + ODD(rows[i], rows[i + (run)], run);

/* Lane i of the result is the sum of the lanes of rows[i]. Overwrites the LANES rows. */
INLINE vfloat sum_each(vfloat *rows) {
    FOLD(rows, 8)
    FOLD(rows, 4)
    FOLD(rows, 2)
    FOLD(rows, 1)
    return rows[0];
}

#define ADD_HALVES(v, run) if ((run) < LANES) v = EVEN(v, v, run) + ODD(v, v, run);

INLINE float sum_lanes(vfloat v) {
    ADD_HALVES(v, 8)
    ADD_HALVES(v, 4)
    ADD_HALVES(v, 2)
    ADD_HALVES(v, 1)
    return v[0];
}

#endif
