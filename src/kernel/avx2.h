/* What the AVX2 kernels share. Only they are compiled with AVX2, FMA and F16C. */
#pragma once

#include "kernel/kernels.h"

#include <immintrin.h>

/* Forced inlining turns the type and tile size into constants, and the sums into registers. */
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

enum { LANES = 8 };

SPECIALISED float sum_lanes(__m256 lanes)
{
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(lanes), _mm256_extractf128_ps(lanes, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

void avx2_multiply_quantised(float *out, size_t stride, const struct matrix *weights,
                             size_t first_row, size_t end_row, const struct inputs *in);
void avx2_round(struct rounded *out, const float *values, size_t groups);
