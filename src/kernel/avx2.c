/* Weights that are floats. */
#include "kernel/avx2.h"

#include <math.h>

enum { TILE_ROWS = 4, TILE_INPUTS = 3, PREFETCH_TILES = 2 };

SPECIALISED __m256 load(enum dtype type, const void *data, size_t index)
{
    if (type == DTYPE_F32)
        return _mm256_loadu_ps((const float *)data + index);
    __m128i halves = _mm_loadu_si128((const void *)((const uint16_t *)data + index));
    if (type == DTYPE_F16)
        return _mm256_cvtph_ps(halves);
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
}

SPECIALISED void tile(enum dtype type, size_t rows, size_t inputs, float *out, size_t stride,
                      const char *weights, size_t columns, const float *in)
{
    __m256 sums[TILE_ROWS][TILE_INPUTS] = {0};
    size_t whole = columns - columns % LANES;
    for (size_t k = 0; k < whole; k += LANES) {
        /* With one input the wait is for memory, and short rows defeat the CPU's own guess. */
        if (inputs == 1)
            __builtin_prefetch(weights + dtype_bytes(type, (PREFETCH_TILES * columns + k) * rows));
        UNROLLED
        for (size_t r = 0; r < rows; r++) {
            __m256 weight = load(type, weights, r * columns + k);
            UNROLLED
            for (size_t i = 0; i < inputs; i++)
                sums[r][i] =
                    _mm256_fmadd_ps(weight, _mm256_loadu_ps(in + i * columns + k), sums[r][i]);
        }
    }
    UNROLLED
    for (size_t r = 0; r < rows; r++) {
        UNROLLED
        for (size_t i = 0; i < inputs; i++)
            out[i * stride + r] = sum_lanes(sums[r][i]);
    }
    for (size_t k = whole; k < columns; k++)
        for (size_t r = 0; r < rows; r++)
            for (size_t i = 0; i < inputs; i++)
                out[i * stride + r] = fmaf(dtype_read(type, weights, r * columns + k),
                                           in[i * columns + k], out[i * stride + r]);
}

SPECIALISED void band(enum dtype type, size_t rows, float *out, size_t stride,
                      const struct matrix *weights, size_t row, const float *in, size_t count)
{
    size_t columns = weights->columns, i = 0;
    const char *data = (const char *)weights->data + dtype_bytes(type, row * columns);
    for (; i + TILE_INPUTS <= count; i += TILE_INPUTS)
        tile(type, rows, TILE_INPUTS, out + i * stride + row, stride, data, columns,
             in + i * columns);
    for (; i < count; i++)
        tile(type, rows, 1, out + i * stride + row, stride, data, columns, in + i * columns);
}

SPECIALISED void multiply_as(enum dtype type, float *out, size_t stride,
                             const struct matrix *weights, size_t row, size_t end_row,
                             const float *in, size_t count)
{
    for (; row + TILE_ROWS <= end_row; row += TILE_ROWS)
        band(type, TILE_ROWS, out, stride, weights, row, in, count);
    for (; row < end_row; row++)
        band(type, 1, out, stride, weights, row, in, count);
}

static void multiply(float *out, size_t stride, const struct matrix *weights, size_t first_row,
                     size_t end_row, const struct inputs *in)
{
    if (weights->type == DTYPE_F32)
        multiply_as(DTYPE_F32, out, stride, weights, first_row, end_row, in->values, in->count);
    else if (weights->type == DTYPE_F16)
        multiply_as(DTYPE_F16, out, stride, weights, first_row, end_row, in->values, in->count);
    else if (weights->type == DTYPE_BF16)
        multiply_as(DTYPE_BF16, out, stride, weights, first_row, end_row, in->values, in->count);
    else
        avx2_multiply_quantised(out, stride, weights, first_row, end_row, in);
}

SPECIALISED void blend_columns(size_t vectors, float *out, const struct matrix *values,
                               size_t column, const float *shares)
{
    __m256 sums[4] = {0};
    for (size_t r = 0; r < values->rows; r++) {
        __m256 share = _mm256_set1_ps(shares[r]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[v] = _mm256_fmadd_ps(
                share, load(DTYPE_F32, values->data, r * values->columns + column + v * LANES),
                sums[v]);
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        _mm256_storeu_ps(out + column + v * LANES, sums[v]);
}

static void blend(float *out, const struct matrix *values, const float *shares)
{
    size_t column = 0, wide = 4 * (size_t)LANES;
    for (; column + wide <= values->columns; column += wide)
        blend_columns(4, out, values, column, shares);
    for (; column + LANES <= values->columns; column += LANES)
        blend_columns(1, out, values, column, shares);
    for (const float *data = values->data; column < values->columns; column++) {
        out[column] = 0;
        for (size_t r = 0; r < values->rows; r++)
            out[column] = fmaf(shares[r], data[r * values->columns + column], out[column]);
    }
}

static bool add_as_halves(uint16_t *out, enum dtype type, const void *weights, const float *change,
                          size_t count)
{
    const __m256 sign = _mm256_set1_ps(-0.0f), limit = _mm256_set1_ps(HALF_OVERFLOW);
    __m256 beyond = _mm256_setzero_ps();
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        __m256 sum = _mm256_add_ps(load(type, weights, i), _mm256_loadu_ps(change + i));
        beyond =
            _mm256_or_ps(beyond, _mm256_cmp_ps(_mm256_andnot_ps(sign, sum), limit, _CMP_NLT_UQ));
        _mm_storeu_si128((void *)(out + i), _mm256_cvtps_ph(sum, _MM_FROUND_TO_NEAREST_INT));
    }
    return !_mm256_movemask_ps(beyond) &&
           kernels_portable.add_as_halves(
               out + i, type, (const char *)weights + dtype_bytes(type, i), change + i, count - i);
}

const struct kernels kernels_avx2 = {"avx2", multiply, blend, avx2_round, add_as_halves};
