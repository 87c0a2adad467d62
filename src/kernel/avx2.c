/* AVX2, with FMA and F16C. simd/vectors.h says what each operation does. */
#define LANES 8
#define REGISTER_CLASS "x"
#include "kernel/simd/vectors.h"

#include <immintrin.h>

/* Inputs to a tile, such that its sums fit the sixteen registers. */
enum { FLOAT_INPUTS = 3, GROUP_INPUTS = 4, BLOCK_INPUTS = 4 };
enum { NARROW_SUMS = true, SIGNED_WEIGHTS = false };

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

SPECIALISED __m128i load_128(const void *bytes)
{
    return _mm_loadu_si128(bytes);
}

SPECIALISED floats load_f16(const void *halves)
{
    return _mm256_cvtph_ps(load_128(halves));
}

SPECIALISED floats load_bf16(const void *halves)
{
    const bits to_upper_halves = {0x01008080, 0x03028080, 0x05048080, 0x07068080,
                                  0x09088080, 0x0B0A8080, 0x0D0C8080, 0x0F0E8080};
    return (floats)_mm256_shuffle_epi8((__m256i)spread_run(halves), (__m256i)to_upper_halves);
}

SPECIALISED void store_f16(void *halves, floats values)
{
    _mm_storeu_si128(halves, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

SPECIALISED floats gather_f16(const uint8_t *first, size_t stride)
{
    /* A load that puts the half in its place, and a blend, make one instruction. */
#define WITH(i, rest)                                                                              \
    _mm_blend_epi16(rest, load_128(first + i * stride - i * sizeof(uint16_t)), 1 << i)
    return _mm256_cvtph_ps(
        WITH(7, WITH(6, WITH(5, WITH(4, WITH(3, WITH(2, WITH(1, load_128(first)))))))));
}

SPECIALISED floats widen_f16(bits lanes)
{
    ints halves = (ints)(lanes & 0xFFFF);
    return _mm256_cvtph_ps(_mm_packus_epi32(lower(halves), upper(halves)));
}

SPECIALISED void store_bytes(void *out, ints lanes)
{
    __m128i packed = _mm_packs_epi32(lower(lanes), upper(lanes));
    _mm_storel_epi64(out, _mm_packs_epi16(packed, packed));
}

SPECIALISED bits load_runs(const uint8_t *first, size_t stride)
{
    /* On Zen, a blend can use any of four ports, and an insertion only one. */
    return (bits)_mm256_blend_epi32(_mm256_castsi128_si256(load_128(first)),
                                    (__m256i)load(first + stride - 16), 0xF0);
}

SPECIALISED bits spread_run(const void *bytes)
{
    return (bits)_mm256_broadcastsi128_si256(load_128(bytes));
}

SPECIALISED struct two zip_32(bits a, bits b)
{
    return (struct two){(bits)_mm256_unpacklo_epi32((__m256i)a, (__m256i)b),
                        (bits)_mm256_unpackhi_epi32((__m256i)a, (__m256i)b)};
}

SPECIALISED struct two zip_64(bits a, bits b)
{
    return (struct two){(bits)_mm256_unpacklo_epi64((__m256i)a, (__m256i)b),
                        (bits)_mm256_unpackhi_epi64((__m256i)a, (__m256i)b)};
}

SPECIALISED ints add_shorts(ints total, bits a, bits b)
{
    return (ints)((bits)total + (bits)_mm256_madd_epi16((__m256i)a, (__m256i)b));
}

SPECIALISED bits add_bytes(bits sums, bits weights, bits inputs)
{
    return (bits)((short_bits)sums +
                  (short_bits)_mm256_maddubs_epi16((__m256i)weights, (__m256i)inputs));
}

SPECIALISED bits spread_byte(bits lanes, int byte)
{
    const bits firsts = {0, 4, 8, 12, 0, 4, 8, 12};
    bits places = (firsts + (uint32_t)byte) * 0x01010101;
    return (bits)_mm256_shuffle_epi8((__m256i)lanes, (__m256i)places);
}

#include "kernel/simd/table.h"

const struct kernels kernels_avx2 = KERNELS("avx2");
