/* What merging an adapter into the weights needs. */
#pragma once

#include "kernel/simd/vectors.h"

#include <math.h>

enum { BLEND_VECTORS = 8 };

SPECIALISED void blend_columns(size_t vectors, float *out, const struct matrix *values,
                               size_t column, const float *shares)
{
    floats sums[BLEND_VECTORS] = {0};
    const float *row = (const float *)values->data + column;
    for (size_t r = 0; r < values->rows; r++) {
        EACH (v, vectors)
            sums[v] =
                fused(spread(shares[r]), load(row + r * values->columns + v * LANES), sums[v]);
    }
    EACH (v, vectors)
        store(out + column + v * LANES, sums[v]);
}

static void blend(float *out, const struct matrix *values, const float *shares)
{
    size_t column = 0, wide = BLEND_VECTORS * (size_t)LANES;
    for (; column + wide <= values->columns; column += wide)
        blend_columns(BLEND_VECTORS, out, values, column, shares);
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
    ints most = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        floats sum = load_as(type, weights, i) + load(change + i);
        most = larger_ints(most, (ints)sum & INT32_MAX);
        store_f16(out + i, sum);
    }
    return float_from_bits((uint32_t)largest_lane(most)) < HALF_OVERFLOW &&
           kernels_portable.add_as_halves(
               out + i, type, (const char *)weights + dtype_bytes(type, i), change + i, count - i);
}
