/*
 * Quantised weights times rounded inputs. Every type unpacks a group into one vector of bytes,
 * and from there on they share the arithmetic. format/dtype.c spells out the same layouts.
 */
#include "kernel/avx2.h"

enum { TILE_INPUTS = 4, PREFETCH_BYTES = 1024, CACHE_LINE = 64 };

SPECIALISED __m256i load_bytes(const void *bytes)
{
    return _mm256_loadu_si256(bytes);
}

/* The bits of each byte from `shift` up that `mask` keeps. */
SPECIALISED __m256i bits_of(__m256i bytes, size_t shift, char mask)
{
    return _mm256_and_si256(_mm256_srli_epi16(bytes, (int)shift), _mm256_set1_epi8(mask));
}

/* 16 in each byte whose bit is set, among 32 bits. */
SPECIALISED __m256i spread_fifth_bits(const uint8_t *bits)
{
    int32_t word;
    memcpy(&word, bits, sizeof word);
    const int64_t each = 0x0101010101010101;
    __m256i owners = _mm256_shuffle_epi8(_mm256_set1_epi32(word),
                                         _mm256_setr_epi64x(0, each, 2 * each, 3 * each));
    __m256i own_bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
    return _mm256_and_si256(_mm256_cmpeq_epi8(_mm256_and_si256(owners, own_bit), own_bit),
                            _mm256_set1_epi8(16));
}

/* A group's integers, less the type's zero. */
SPECIALISED __m256i unpack(enum dtype type, const uint8_t *block, size_t group)
{
    const struct dtype_layout *layout = dtype_layout(type);
    const uint8_t *low = block + layout->low, *high = block + layout->high;
    if (type == DTYPE_Q8_0)
        return load_bytes(low);
    __m256i nibbles, tops;
    if (layout->weights == QUANT_GROUP) {
        __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)low));
        nibbles = bits_of(_mm256_srlv_epi64(twice, _mm256_setr_epi64x(0, 0, 4, 4)), 0, 15);
        tops = spread_fifth_bits(high);
    } else if (type == DTYPE_Q6_K) {
        nibbles = bits_of(load_bytes(low + (group / 4 * 2 + group % 2) * QUANT_GROUP),
                          2 * (group & 2), 15);
        tops = _mm256_slli_epi16(
            bits_of(load_bytes(high + group / 4 * QUANT_GROUP), 2 * (group % 4), 3), 4);
    } else {
        nibbles = bits_of(load_bytes(low + group / 2 * QUANT_GROUP), 4 * (group % 2), 15);
        tops = _mm256_slli_epi16(bits_of(load_bytes(high), group, 1), 4);
    }
    return _mm256_sub_epi8(layout->high ? _mm256_or_si256(nibbles, tops) : nibbles,
                           _mm256_set1_epi8((char)layout->zero));
}

SPECIALISED __m256 spread_half(const uint8_t *half)
{
    return _mm256_cvtph_ps(_mm_set1_epi16((short)load_half(half)));
}

SPECIALISED __m256 times_bytes(__m256 factor, uint64_t bytes)
{
    __m256i integers = _mm256_cvtepi8_epi32(_mm_set_epi64x(0, (int64_t)bytes));
    return _mm256_mul_ps(factor, _mm256_cvtepi32_ps(integers));
}

/* A block's factors, a lane a group. Q6_K's scales are for half groups, and so fill both. */
struct factors {
    __m256 scales[2], minimums;
};

SPECIALISED struct factors read_factors(enum dtype type, const uint8_t *block)
{
    const struct dtype_layout *layout = dtype_layout(type);
    __m256 scale = spread_half(block + layout->scale), minimum = spread_half(block + 2);
    const uint8_t *parts = block + layout->parts;
    if (layout->weights == QUANT_GROUP)
        return (struct factors){{scale}, minimum};
    if (type != DTYPE_Q6_K)
        return (struct factors){{times_bytes(scale, unpack_sixes(parts, 0))},
                                times_bytes(-minimum, unpack_sixes(parts, 1))};
    uint64_t bytes[2];
    memcpy(bytes, parts, sizeof bytes);
    return (struct factors){{times_bytes(scale, bytes[0]), times_bytes(scale, bytes[1])}};
}

/* Spreads one lane over the lower four, and another over the upper four. */
SPECIALISED __m256 pick(__m256 lanes, size_t lower, size_t upper)
{
    return _mm256_permutevar8x32_ps(
        lanes, _mm256_set_m128i(_mm_set1_epi32((int)upper), _mm_set1_epi32((int)lower)));
}

/* Sums the products four to a lane. The instruction needs its first bytes unsigned. */
SPECIALISED __m256 dot_bytes(bool is_signed, __m256i weights, __m256i inputs)
{
    __m256i pairs = is_signed ? _mm256_maddubs_epi16(_mm256_abs_epi8(weights),
                                                     _mm256_sign_epi8(inputs, weights))
                              : _mm256_maddubs_epi16(weights, inputs);
    return _mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

SPECIALISED void tile(enum dtype type, size_t inputs, float *out, size_t stride,
                      const uint8_t *block, size_t groups, const struct rounded *in)
{
    const struct dtype_layout *layout = dtype_layout(type);
    const size_t block_groups = layout->weights / QUANT_GROUP;
    __m256 sums[TILE_INPUTS] = {0}, offsets[TILE_INPUTS] = {0};
    for (size_t first = 0; first < groups; first += block_groups, block += layout->bytes) {
        UNROLLED
        for (size_t line = 0; line < layout->bytes; line += CACHE_LINE)
            __builtin_prefetch(block + PREFETCH_BYTES + line);
        struct factors factors = read_factors(type, block);
        UNROLLED
        for (size_t g = 0; g < block_groups; g++) {
            __m256i weights = unpack(type, block, g);
            __m256 scale = block_groups == 1    ? factors.scales[0]
                           : type == DTYPE_Q6_K ? pick(factors.scales[g / 4], 2 * g, 2 * g + 1)
                                                : pick(factors.scales[0], g, g);
            __m256 minimum = block_groups == 1 ? factors.minimums : pick(factors.minimums, g, g);
            UNROLLED
            for (size_t i = 0; i < inputs; i++) {
                const struct rounded *x = &in[i * groups + first + g];
                __m256 dots = dot_bytes(!layout->has_minimum, weights, load_bytes(x->integers));
                sums[i] = _mm256_fmadd_ps(scale * _mm256_set1_ps(x->scale), dots, sums[i]);
                if (layout->has_minimum)
                    offsets[i] = _mm256_fmadd_ps(minimum, _mm256_set1_ps(x->sum), offsets[i]);
            }
        }
    }
    UNROLLED
    for (size_t i = 0; i < inputs; i++)
        out[i * stride] = sum_lanes(sums[i]) + _mm256_cvtss_f32(offsets[i]);
}

SPECIALISED void multiply_as(enum dtype type, float *out, size_t stride,
                             const struct matrix *weights, size_t first_row, size_t end_row,
                             const struct inputs *in)
{
    size_t groups = weights->columns / QUANT_GROUP, bytes = dtype_bytes(type, weights->columns);
    const uint8_t *data = weights->data;
    size_t i = 0;
    for (; i + TILE_INPUTS <= in->count; i += TILE_INPUTS)
        for (size_t row = first_row; row < end_row; row++)
            tile(type, TILE_INPUTS, out + i * stride + row, stride, data + row * bytes, groups,
                 in->rounded + i * groups);
    for (; i < in->count; i++)
        for (size_t row = first_row; row < end_row; row++)
            tile(type, 1, out + i * stride + row, stride, data + row * bytes, groups,
                 in->rounded + i * groups);
}

void avx2_multiply_quantised(float *out, size_t stride, const struct matrix *weights,
                             size_t first_row, size_t end_row, const struct inputs *in)
{
#define FOR_TYPE(constant)                                                                         \
    if (weights->type == constant)                                                                 \
    multiply_as(constant, out, stride, weights, first_row, end_row, in)
    FOR_TYPE(DTYPE_Q8_0);
    FOR_TYPE(DTYPE_Q4_0);
    FOR_TYPE(DTYPE_Q4_1);
    FOR_TYPE(DTYPE_Q5_0);
    FOR_TYPE(DTYPE_Q5_1);
    FOR_TYPE(DTYPE_Q4_K);
    FOR_TYPE(DTYPE_Q5_K);
    FOR_TYPE(DTYPE_Q6_K);
}

/* Compared as integers, magnitudes keep their order, and a NaN wins and so is passed on. */
static float largest_magnitude(const float *values)
{
    __m256i most = _mm256_setzero_si256();
    for (size_t i = 0; i < QUANT_GROUP; i += LANES)
        most = _mm256_max_epi32(most, load_bytes(values + i) & _mm256_set1_epi32(INT32_MAX));
    __m128i four = _mm_max_epi32(_mm256_castsi256_si128(most), _mm256_extracti128_si256(most, 1));
    __m128i two = _mm_max_epi32(four, _mm_srli_si128(four, 8));
    return _mm_cvtss_f32(_mm_castsi128_ps(_mm_max_epi32(two, _mm_srli_si128(two, 4))));
}

void avx2_round(struct rounded *out, const float *values, size_t groups)
{
    for (; groups--; out++, values += QUANT_GROUP) {
        out->scale = largest_magnitude(values) / INT8_MAX;
        __m256 inverse = _mm256_set1_ps(out->scale > 0x1p-126f ? 1 / out->scale : 0);
        __m256 sum = _mm256_setzero_ps();
        __m256i words[QUANT_GROUP / LANES];
        UNROLLED
        for (size_t i = 0; i < QUANT_GROUP / LANES; i++) {
            words[i] = _mm256_cvtps_epi32(_mm256_loadu_ps(values + i * LANES) * inverse);
            sum += _mm256_cvtepi32_ps(words[i]);
        }
        out->sum = out->scale * sum_lanes(sum);
        /* Packing works within each half of a vector, so the result needs putting in order. */
        __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(words[0], words[1]),
                                           _mm256_packs_epi32(words[2], words[3]));
        _mm256_storeu_si256(
            (void *)out->integers,
            _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    }
}
