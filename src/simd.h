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

#if LANES == 16 || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

#ifdef X86
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef double vdouble __attribute__((vector_size(4 * LANES)));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef uint32_t vbits __attribute__((vector_size(4 * LANES)));
typedef int16_t vshort __attribute__((vector_size(4 * LANES)));
typedef uint16_t vushort __attribute__((vector_size(4 * LANES)));

typedef vshort loose_vshort __attribute__((aligned(1), may_alias));
typedef vfloat loose_vfloat __attribute__((aligned(4), may_alias));
typedef vint loose_vint __attribute__((aligned(4)));
typedef vdouble loose_vdouble __attribute__((aligned(8)));

INLINE vfloat load(const float *from) { return *(const loose_vfloat *)from; }
INLINE void store(float *to, vfloat v) { *(loose_vfloat *)to = v; }
INLINE vdouble load_doubles(const double *from) { return *(const loose_vdouble *)from; }
INLINE void store_doubles(double *to, vdouble v) { *(loose_vdouble *)to = v; }

INLINE vfloat load_bytes(const uint8_t *from) {
#if LANES == 16
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from)));
#elif LANES == 8
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from)));
#else
    uint32_t bytes;
    __builtin_memcpy(&bytes, from, 4);
#ifdef X86
    __m128i zero = _mm_setzero_si128(), shorts = _mm_unpacklo_epi8(_mm_cvtsi32_si128(bytes), zero);
    return _mm_cvtepi32_ps(_mm_unpacklo_epi16(shorts, zero));
#elif defined(__aarch64__)
    return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes)))));
#else
    return (vfloat){from[0], from[1], from[2], from[3]};
#endif
#endif
}

/* For a value with several uses, each of which GCC would otherwise load it again for. */
INLINE vdouble load_doubles_once(const vdouble *from) {
    vdouble v = *from;
#ifdef X86
    __asm__("" : "+v"(v));
#endif
    return v;
}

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
#elif defined(__aarch64__)
#define vmin vminnmq_f32
#define vmax vmaxnmq_f32
#define vsqrt vsqrtq_f32
#define sqrt_doubles vsqrtq_f64
#define min_doubles vminnmq_f64
#define max_doubles vmaxnmq_f64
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
#elif defined(__aarch64__)
    return vaddvq_s32((a < b) & (vint){1, 2, 4, 8});
#else
    vint bits = (a < b) & (vint){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

INLINE int any_less(vfloat a, vfloat b) { return lanes_less(a, b) != 0; }

INLINE vint bits_of(vfloat v) { return (vint)v; }
INLINE vfloat from_bits(vint bits) { return (vfloat)bits; }

/* To about 3e-7: the processor's estimate, and one step of Newton's method. */
INLINE vfloat inverse_sqrt(vfloat v) {
#if LANES == 16
    vfloat rough = _mm512_rsqrt14_ps(v);
#elif defined(X86)
    vfloat rough = X86(rsqrt_ps)(v);
#else
    vfloat rough = 1 / vsqrt(v);
#endif
    return rough * (1.5f - (0.5f * v) * (rough * rough));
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

#if LANES == 8 || defined(__aarch64__)
/* For each set of lanes, their numbers in order, four bits each. */
#define PLACED(set, i) ((set) >> i & 1 ? i << 4 * __builtin_popcount((set) & ((1 << i) - 1)) : 0)
#define ORDER(s) (PLACED(s, 1) | PLACED(s, 2) | PLACED(s, 3) | PLACED(s, 4) | PLACED(s, 5) | \
                  PLACED(s, 6) | PLACED(s, 7))
#define ORDERS_4(s) ORDER(s), ORDER(s + 1), ORDER(s + 2), ORDER(s + 3)
#define ORDERS_16(s) ORDERS_4(s), ORDERS_4(s + 4), ORDERS_4(s + 8), ORDERS_4(s + 12)
#define ORDERS_64(s) ORDERS_16(s), ORDERS_16(s + 16), ORDERS_16(s + 32), ORDERS_16(s + 48)
static const int32_t LANE_ORDERS[256] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};
#endif

/* Store the lanes whose bit is set side by side, and count them. May write a whole vector.
   The lanes may hold any 32 bits. */
INLINE int store_lanes(void *to, int lanes, vfloat v) {
#if LANES == 16
    store(to, _mm512_mask_compress_ps(v, lanes, v));
    return __builtin_popcount(lanes);
#elif LANES == 8
    vint order = LANE_ORDERS[lanes] >> (vint){0, 4, 8, 12, 16, 20, 24, 28};
    store(to, _mm256_permutevar8x32_ps(v, (__m256i)order));
    return __builtin_popcount(lanes);
#elif defined(__aarch64__)
    vint order = LANE_ORDERS[lanes] >> (vint){0, 4, 8, 12} & 3;
    store(to, (vfloat)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)(order * 0x04040404 + 0x03020100)));
    return __builtin_popcount(lanes);
#else
    int count = 0;
    for (int i = 0; i < LANES; i++) {
        float value = v[i];
        __builtin_memcpy((float *)to + count, &value, sizeof(float));
        count += lanes >> i & 1;
    }
    return count;
#endif
}

INLINE vint splat_ints(int32_t x) { return x - (vint){0}; }
INLINE void store_ints(int32_t *to, vint v) { *(loose_vint *)to = v; }

/* One in the lanes where a < b, and zero in the others. */
INLINE vint ones_if_less(vfloat a, vfloat b) { return -(a < b); }

/* x in the lanes where `index` has this one bit set, and y in the others. */
INLINE vfloat if_bit(vint index, int bit, vfloat x, vfloat y) {
#if LANES == 16
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask((__m512i)index, _mm512_set1_epi32(bit)), y, x);
#elif LANES == 8
    return _mm256_blendv_ps(y, x, (vfloat)((vbits)index << __builtin_clz(bit)));
#else
    vint set = (index & bit) != 0;
    return (vfloat)((set & (vint)x) | (~set & (vint)y));
#endif
}

/* Lane i of the result is table[index[i] % size], where size is 1, 2, 4 or 8 times LANES. */
INLINE vfloat look_up_1(const float *table, vint index) {
#if LANES == 16
    return _mm512_permutexvar_ps((__m512i)index, load(table));
#elif LANES == 8
    return _mm256_permutevar8x32_ps(load(table), (__m256i)index);
#else
    index &= LANES - 1;
    return (vfloat){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

INLINE vfloat look_up_2(const float *table, vint index) {
#if LANES == 16
    return _mm512_permutex2var_ps(load(table), (__m512i)index, load(table + LANES));
#else
    return if_bit(index, LANES, look_up_1(table + LANES, index), look_up_1(table, index));
#endif
}

INLINE vfloat look_up_4(const float *table, vint index) {
    return if_bit(index, 2 * LANES, look_up_2(table + 2 * LANES, index), look_up_2(table, index));
}

INLINE vfloat look_up(const float *table, int size, vint index) {
    if (size == LANES) return look_up_1(table, index);
    if (size == 2 * LANES) return look_up_2(table, index);
    if (size == 4 * LANES) return look_up_4(table, index);
    return if_bit(index, 4 * LANES, look_up_4(table + 4 * LANES, index), look_up_4(table, index));
}

/* Each lane of a vshort holds two bytes that lie side by side in memory. */
INLINE vshort load_byte_pairs(const void *from) { return *(const loose_vshort *)from; }
INLINE void store_byte_pairs(void *to, vshort v) { *(loose_vshort *)to = v; }
INLINE vshort splat_shorts(int x) { return (int16_t)x - (vshort){0}; }
INLINE vshort high_bytes(vshort v) { return (vshort)((vushort)v >> 8); }

/* v * numerator / 2^15, rounded down, for a numerator under 2^14. */
INLINE vshort times_fraction(vshort v, int numerator) {
#if LANES == 16
    return (vshort)_mm512_mulhi_epi16((__m512i)v, (__m512i)splat_shorts(2 * numerator));
#elif LANES == 8
    return (vshort)_mm256_mulhi_epi16((__m256i)v, (__m256i)splat_shorts(2 * numerator));
#elif defined(X86)
    return (vshort)_mm_mulhi_epi16((__m128i)v, (__m128i)splat_shorts(2 * numerator));
#elif defined(__aarch64__)
    return vqdmulhq_n_s16(v, numerator);
#else
    for (int i = 0; i < 2 * LANES; i++) v[i] = v[i] * numerator >> 15;
    return v;
#endif
}

/* For vectors that hold groups of eight floats: each of the first values fills one group. */
INLINE vfloat splat_eights(const float *values) {
#if LANES == 16
    return _mm512_mask_blend_ps(0xff00, splat(values[0]), splat(values[1]));
#else
    return splat(values[0]);
#endif
}

/* The vector that starts eight floats into a, if b follows it. Needs eight lanes or more. */
INLINE vfloat eight_further(vfloat a, vfloat b) {
#if LANES == 16
    return _mm512_shuffle_f32x4(a, b, 0x4e);
#else
    return b;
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
