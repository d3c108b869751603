/* Vectors as wide as the CPU level being compiled, on the vector extensions of GCC and Clang.
   Arithmetic uses the ordinary operators; this header adds only what has no operator. */
#ifndef FACEAGE_SIMD_H
#define FACEAGE_SIMD_H

#include <stdint.h>

#if defined(__AVX512F__)
#define LANES 16
#define X86(op) _mm512_##op
#elif defined(__AVX2__)
#define LANES 8
#define X86(op) _mm256_##op
#else
#define LANES 4
#ifdef __SSE2__
#define X86(op) _mm_##op
#endif
#endif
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

INLINE vfloat splat(float x) { return x - (vfloat){0}; }
INLINE vdouble splat_doubles(double x) { return x - (vdouble){0}; }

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
#define min_doubles X86(min_pd)
#define max_doubles X86(max_pd)
#else
INLINE vfloat vmin(vfloat a, vfloat b) { return if_less(a, b, a, b); }
INLINE vfloat vmax(vfloat a, vfloat b) { return if_less(b, a, a, b); }
INLINE vfloat vsqrt(vfloat v) {
    for (int i = 0; i < LANES; i++) v[i] = __builtin_sqrtf(v[i]);
    return v;
}
INLINE vdouble min_doubles(vdouble a, vdouble b) {
    return (vdouble){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]};
}
INLINE vdouble max_doubles(vdouble a, vdouble b) { return -min_doubles(-a, -b); }
INLINE vdouble sqrt_doubles(vdouble v) {
    return (vdouble){__builtin_sqrt(v[0]), __builtin_sqrt(v[1])};
}
#endif

/* Bit i tells whether a[i] < b[i]. */
INLINE int lanes_less(vfloat a, vfloat b) {
#if LANES == 16
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#elif defined(X86)
    return X86(movemask_ps)((vfloat)(a < b));
#else
    vint bits = (a < b) & (vint){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

INLINE int any_less(vfloat a, vfloat b) { return lanes_less(a, b) != 0; }

/* x in the lanes whose bit is set, and y in the others. */
INLINE vfloat if_lanes(int lanes, vfloat x, vfloat y) {
#if LANES == 16
    return _mm512_mask_blend_ps(lanes, y, x);
#else
    vint bits;
    for (int i = 0; i < LANES; i++) bits[i] = 1 << i;
    vint set = (bits & lanes) != 0;
    return (vfloat)((set & (vint)x) | (~set & (vint)y));
#endif
}

/* v * 2^n, where the whole number n is held in the low bits of each lane of `exponent`. */
INLINE vfloat add_to_exponent(vfloat v, vfloat exponent) {
    return (vfloat)((vbits)v + ((vbits)exponent << 23));
}

/* (x, 0, 0, ...) */
INLINE vfloat first_lane(float x) { return (vfloat){x}; }

/* Lane i of the result is values[picks[i]], where every pick is below LANES. */
INLINE vfloat pick(vfloat values, const int32_t *picks) {
#if LANES == 16
    return _mm512_permutexvar_ps(_mm512_loadu_si512(picks), values);
#elif LANES == 8
    return _mm256_permutevar8x32_ps(values, _mm256_loadu_si256((const __m256i *)picks));
#else
    return (vfloat){values[picks[0]], values[picks[1]], values[picks[2]], values[picks[3]]};
#endif
}

/* Transposing and summing are both rounds of one step: deal the items of two vectors out into the
   even ones and the odd ones. Items are floats or doubles within each 16-byte block, which is
   cheap, and then whole blocks. */
#ifdef X86
#define EVEN_FLOATS(a, b) X86(shuffle_ps)(a, b, 0x88)
#define ODD_FLOATS(a, b) X86(shuffle_ps)(a, b, 0xdd)
#define EVEN_DOUBLES(a, b) X86(unpacklo_pd)((vdouble)a, (vdouble)b)
#define ODD_DOUBLES(a, b) X86(unpackhi_pd)((vdouble)a, (vdouble)b)
#else
#define EVEN_FLOATS(a, b) ((vfloat){a[0], a[2], b[0], b[2]})
#define ODD_FLOATS(a, b) ((vfloat){a[1], a[3], b[1], b[3]})
#define EVEN_DOUBLES(a, b) ((vfloat){a[0], a[1], b[0], b[1]})
#define ODD_DOUBLES(a, b) ((vfloat){a[2], a[3], b[2], b[3]})
#endif
#if LANES == 16
#define EVEN_BLOCKS(a, b) _mm512_shuffle_f32x4(a, b, 0x88)
#define ODD_BLOCKS(a, b) _mm512_shuffle_f32x4(a, b, 0xdd)
#elif LANES == 8
#define EVEN_BLOCKS(a, b) _mm256_permute2f128_ps(a, b, 0x20)
#define ODD_BLOCKS(a, b) _mm256_permute2f128_ps(a, b, 0x31)
#else
#define EVEN_BLOCKS(a, b) a
#define ODD_BLOCKS(a, b) b
#endif

#define UNROLLED _Pragma("GCC unroll 16")

#define DEAL(type, items, rows, count, apart) \
    UNROLLED for (int i = 0; i < count; i++) \
        if (apart < count && !(i & apart)) { \
            vfloat a = (vfloat)rows[i], b = (vfloat)rows[i + apart]; \
            rows[i] = (type)EVEN_##items(a, b); \
            rows[i + apart] = (type)ODD_##items(a, b); \
        }

/* Transpose a square of vectors in place. */
INLINE void transpose(vfloat *rows) {
    DEAL(vfloat, FLOATS, rows, LANES, 1)
    DEAL(vfloat, FLOATS, rows, LANES, 2)
    DEAL(vfloat, BLOCKS, rows, LANES, 4)
    DEAL(vfloat, BLOCKS, rows, LANES, 8)
}

INLINE void transpose_doubles(vdouble *rows) {
    DEAL(vdouble, DOUBLES, rows, DOUBLE_LANES, 1)
    DEAL(vdouble, BLOCKS, rows, DOUBLE_LANES, 2)
    DEAL(vdouble, BLOCKS, rows, DOUBLE_LANES, 4)
}

#define FOLD(items, a, b) ((vfloat)EVEN_##items(a, b) + (vfloat)ODD_##items(a, b))

INLINE vfloat fold_four(const vfloat *rows) {
    vfloat a = FOLD(FLOATS, rows[0], rows[1]), b = FOLD(FLOATS, rows[2], rows[3]);
    return FOLD(FLOATS, a, b);
}

/* Lane i of the result is the sum of the lanes of rows[i], for LANES rows. */
INLINE vfloat sum_each(const vfloat *rows) {
    vfloat sums[LANES / 4];
    UNROLLED for (int i = 0; i < LANES / 4; i++) sums[i] = fold_four(rows + 4 * i);
    UNROLLED for (int count = LANES / 8; count > 0; count /= 2)
        UNROLLED for (int i = 0; i < count; i++) sums[i] = FOLD(BLOCKS, sums[2 * i], sums[2 * i + 1]);
    return sums[0];
}

INLINE float sum_lanes(vfloat v) {
    UNROLLED for (int count = LANES / 8; count > 0; count /= 2) v = FOLD(BLOCKS, v, v);
    return (v[0] + v[1]) + (v[2] + v[3]);
}

#endif
