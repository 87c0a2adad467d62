/* AVX-512 F and BW, built with and without VNNI. simd/vectors.h says what each operation does. */
#define LANES 16
#ifdef __AVX512F__
#define REGISTER_CLASS "v"
#endif
#include "kernel/simd/vectors.h"

#include <immintrin.h>

#ifdef WITH_VNNI
enum { NARROW_SUMS = false };
#else
enum { NARROW_SUMS = true };
#endif
enum { FLOAT_INPUTS = 6, GROUP_INPUTS = 4, BLOCK_INPUTS = 4, SIGNED_WEIGHTS = false };

SPECIALISED floats fused(floats a, floats b, floats c)
{
    return _mm512_fmadd_ps(a, b, c);
}

SPECIALISED floats larger(floats a, floats b)
{
    return _mm512_max_ps(a, b);
}

SPECIALISED floats smaller(floats a, floats b)
{
    return _mm512_min_ps(a, b);
}

SPECIALISED ints larger_ints(ints a, ints b)
{
    return (ints)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

SPECIALISED int32_t largest_lane(ints lanes)
{
    return _mm512_reduce_max_epi32((__m512i)lanes);
}

SPECIALISED floats load_f16(const void *halves)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256(halves));
}

SPECIALISED floats load_bf16(const void *halves)
{
    return (floats)((bits)_mm512_cvtepu16_epi32(_mm256_loadu_si256(halves)) << 16);
}

SPECIALISED void store_f16(void *halves, floats values)
{
    _mm256_storeu_si256(halves, _mm512_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

SPECIALISED floats widen_f16(bits lanes)
{
    return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)lanes));
}

SPECIALISED floats gather_f16(const uint8_t *first, size_t stride)
{
    struct four rows;
    EACH (i, 4)
        rows.vectors[i] = load_runs(first + i * stride, 4 * stride);
    return widen_f16(transpose(rows).vectors[0]);
}

SPECIALISED void store_bytes(void *out, ints lanes)
{
    _mm_storeu_si128(out, _mm512_cvtsepi32_epi8((__m512i)lanes));
}

SPECIALISED __m128i load_128(const void *bytes)
{
    return _mm_loadu_si128(bytes);
}

SPECIALISED bits load_runs(const uint8_t *first, size_t stride)
{
    __m512i runs = _mm512_castsi128_si512(load_128(first));
    runs = _mm512_inserti32x4(runs, load_128(first + stride), 1);
    runs = _mm512_inserti32x4(runs, load_128(first + 2 * stride), 2);
    return (bits)_mm512_inserti32x4(runs, load_128(first + 3 * stride), 3);
}

SPECIALISED bits spread_run(const void *bytes)
{
    return (bits)_mm512_broadcast_i32x4(load_128(bytes));
}

SPECIALISED struct two zip_32(bits a, bits b)
{
    return (struct two){(bits)_mm512_unpacklo_epi32((__m512i)a, (__m512i)b),
                        (bits)_mm512_unpackhi_epi32((__m512i)a, (__m512i)b)};
}

SPECIALISED struct two zip_64(bits a, bits b)
{
    return (struct two){(bits)_mm512_unpacklo_epi64((__m512i)a, (__m512i)b),
                        (bits)_mm512_unpackhi_epi64((__m512i)a, (__m512i)b)};
}

#ifdef WITH_VNNI

SPECIALISED ints add_shorts(ints total, bits a, bits b)
{
    return (ints)_mm512_dpwssd_epi32((__m512i)total, (__m512i)a, (__m512i)b);
}

SPECIALISED bits add_bytes(bits sums, bits weights, bits inputs)
{
    return (bits)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)weights, (__m512i)inputs);
}

#else

SPECIALISED ints add_shorts(ints total, bits a, bits b)
{
    return (ints)((bits)total + (bits)_mm512_madd_epi16((__m512i)a, (__m512i)b));
}

SPECIALISED bits add_bytes(bits sums, bits weights, bits inputs)
{
    return (bits)((short_bits)sums +
                  (short_bits)_mm512_maddubs_epi16((__m512i)weights, (__m512i)inputs));
}

#endif

SPECIALISED bits spread_byte(bits lanes, int byte)
{
    const bits firsts = {0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12};
    bits places = (firsts + (uint32_t)byte) * 0x01010101;
    return (bits)_mm512_shuffle_epi8((__m512i)lanes, (__m512i)places);
}

#include "kernel/simd/table.h"

#ifdef WITH_VNNI
const struct kernels kernels_avx512_vnni = KERNELS("avx512-vnni");
#else
const struct kernels kernels_avx512 = KERNELS("avx512");
#endif
