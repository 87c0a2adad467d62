/* AVX2, with FMA and F16C. simd/vectors.h says what each operation does. */
#define LANES 8
#include "kernel/simd/vectors.h"

#include <immintrin.h>

/* Inputs to a tile, such that its sums fit the sixteen registers. */
enum { FLOAT_INPUTS = 3, GROUP_INPUTS = 4, BLOCK_INPUTS = 4, NARROW_BYTE_SUMS = true };

/* Stops the compiler from regrouping a long sum of integers, for which it lacks the registers. */
SPECIALISED bits in_order(__m256i sum)
{
    __asm__("" : "+x"(sum));
    return (bits)sum;
}

SPECIALISED floats fused(floats a, floats b, floats c)
{
    return _mm256_fmadd_ps(a, b, c);
}

SPECIALISED floats larger(floats a, floats b)
{
    return _mm256_max_ps(a, b);
}

SPECIALISED floats smaller(floats a, floats b)
{
    return _mm256_min_ps(a, b);
}

SPECIALISED ints larger_ints(ints a, ints b)
{
    return (ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

SPECIALISED __m128i lower(ints lanes)
{
    return _mm256_castsi256_si128((__m256i)lanes);
}

SPECIALISED __m128i upper(ints lanes)
{
    return _mm256_extracti128_si256((__m256i)lanes, 1);
}

SPECIALISED int32_t largest_lane(ints lanes)
{
    __m128i four = _mm_max_epi32(lower(lanes), upper(lanes));
    __m128i two = _mm_max_epi32(four, _mm_srli_si128(four, 8));
    return _mm_cvtsi128_si32(_mm_max_epi32(two, _mm_srli_si128(two, 4)));
}

SPECIALISED floats load_f16(const void *halves)
{
    return _mm256_cvtph_ps(_mm_loadu_si128(halves));
}

SPECIALISED floats load_bf16(const void *halves)
{
    const bits to_upper_halves = {0x01008080, 0x03028080, 0x05048080, 0x07068080,
                                  0x09088080, 0x0B0A8080, 0x0D0C8080, 0x0F0E8080};
    return (floats)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(halves)),
                                       (__m256i)to_upper_halves);
}

SPECIALISED void store_f16(void *halves, floats values)
{
    _mm_storeu_si128(halves, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

SPECIALISED floats widen_f16(bits lanes)
{
    ints halves = (ints)(lanes & 0xFFFF);
    return _mm256_cvtph_ps(_mm_packus_epi32(lower(halves), upper(halves)));
}

SPECIALISED void store_shorts(int16_t *out, ints lanes)
{
    lanes = (ints)_mm256_shuffle_epi32((__m256i)lanes, _MM_SHUFFLE(3, 1, 2, 0));
    _mm_storeu_si128((void *)out, _mm_packs_epi32(lower(lanes), upper(lanes)));
}

SPECIALISED void store_bytes(void *out, ints lanes)
{
    __m128i packed = _mm_packs_epi32(lower(lanes), upper(lanes));
    _mm_storel_epi64(out, _mm_packs_epi16(packed, packed));
}

SPECIALISED bits load_strided(const uint8_t *first, size_t stride)
{
    return (bits)_mm256_inserti128_si256(
        _mm256_castsi128_si256(_mm_loadu_si128((const void *)first)),
        _mm_loadu_si128((const void *)(first + stride)), 1);
}

SPECIALISED struct four transpose(struct four in)
{
    const bits *v = in.vectors;
    __m256i a = _mm256_unpacklo_epi32((__m256i)v[0], (__m256i)v[1]);
    __m256i b = _mm256_unpacklo_epi32((__m256i)v[2], (__m256i)v[3]);
    __m256i c = _mm256_unpackhi_epi32((__m256i)v[0], (__m256i)v[1]);
    __m256i d = _mm256_unpackhi_epi32((__m256i)v[2], (__m256i)v[3]);
    return (struct four){{(bits)_mm256_unpacklo_epi64(a, b), (bits)_mm256_unpackhi_epi64(a, b),
                          (bits)_mm256_unpacklo_epi64(c, d), (bits)_mm256_unpackhi_epi64(c, d)}};
}

struct short_sums {
    bits lanes;
};

SPECIALISED void add_shorts(struct short_sums *sums, bits a, bits b)
{
    sums->lanes =
        in_order(_mm256_add_epi32((__m256i)sums->lanes, _mm256_madd_epi16((__m256i)a, (__m256i)b)));
}

SPECIALISED ints total_of_shorts(const struct short_sums *sums)
{
    return (ints)sums->lanes;
}

SPECIALISED bits add_bytes(bits sums, bits weights, bits inputs)
{
    return in_order(
        _mm256_add_epi16((__m256i)sums, _mm256_maddubs_epi16((__m256i)weights, (__m256i)inputs)));
}

SPECIALISED bits factor_from_byte(bits lanes, int byte)
{
    const bits firsts = {0, 4, 8, 12, 0, 4, 8, 12};
    bits everywhere = (firsts + (uint32_t)byte) * 0x01010101;
    return (bits)((shorts)_mm256_shuffle_epi8((__m256i)lanes, (__m256i)everywhere) >> 8);
}

SPECIALISED ints add_scaled(ints total, bits byte_sums, bits factor)
{
    return (ints)in_order(
        _mm256_add_epi32((__m256i)total, _mm256_madd_epi16((__m256i)byte_sums, (__m256i)factor)));
}

#include "kernel/simd/table.h"

const struct kernels kernels_avx2 = KERNELS("avx2");
