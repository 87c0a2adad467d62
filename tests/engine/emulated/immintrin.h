/* Stands in for the compiler's header: AVX-512 in plain C, from SIMDe. What that lacks follows. */
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_NATIVE
#include <simde/x86/avx512.h>

#include "format/dtype.h"

/* SIMDe 0.7 gives this name the wrong arguments. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

#ifndef _MM_FROUND_TO_NEAREST_INT
#define _MM_FROUND_TO_NEAREST_INT 0
#endif

typedef uint16_t sixteen_shorts __attribute__((vector_size(32)));
typedef int32_t sixteen_ints __attribute__((vector_size(64)));

#ifndef _mm512_cvtph_ps
static inline __m512 _mm512_cvtph_ps(__m256i halves)
{
    __m512 out = {0};
    for (int i = 0; i < 16; i++)
        out[i] = float_from_half(((sixteen_shorts)halves)[i]);
    return out;
}
#endif

#ifndef _mm512_cvtps_ph
static inline __m256i _mm512_cvtps_ph(__m512 values, int rounding)
{
    (void)rounding;
    sixteen_shorts out = {0};
    for (int i = 0; i < 16; i++)
        out[i] = half_from_float(values[i]);
    return (__m256i)out;
}
#endif

#ifndef _mm512_cvtepu16_epi32
#define _mm512_cvtepu16_epi32(a)                                                                   \
    ((__m512i) __builtin_convertvector((sixteen_shorts)(a), sixteen_ints))
#endif

#ifndef _mm512_cvtepi32_epi16
#define _mm512_cvtepi32_epi16(a)                                                                   \
    ((__m256i) __builtin_convertvector((sixteen_ints)(a), sixteen_shorts))
#endif

#ifndef _mm512_reduce_max_epi32
static inline int _mm512_reduce_max_epi32(__m512i lanes)
{
    int most = INT32_MIN;
    for (int i = 0; i < 16; i++)
        most = ((sixteen_ints)lanes)[i] > most ? ((sixteen_ints)lanes)[i] : most;
    return most;
}
#endif
