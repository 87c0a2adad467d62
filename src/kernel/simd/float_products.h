/* Weights that are floats. The lanes run along a row, and are added up at its end. */
#pragma once

#include "kernel/simd/vectors.h"

#include <math.h>

enum { FLOAT_ROWS = 4 };

SPECIALISED quartet sum_each(const floats sums[FLOAT_ROWS])
{
    struct four across =
        transpose((struct four){{(bits)sums[0], (bits)sums[1], (bits)sums[2], (bits)sums[3]}});
    const bits *v = across.vectors;
    return fold(((floats)v[0] + (floats)v[1]) + ((floats)v[2] + (floats)v[3]));
}

/* `rows` is FLOAT_ROWS or 1. Meanwhile, the weights `ahead` bytes on are fetched. */
SPECIALISED void float_tile(enum dtype type, size_t rows, size_t inputs, float *out, size_t stride,
                            const char *weights, size_t columns, const float *in, size_t ahead)
{
    floats sums[FLOAT_INPUTS][FLOAT_ROWS];
    UNROLLED
    for (size_t i = 0; i < inputs; i++)
        sums[i][0] = sums[i][1] = sums[i][2] = sums[i][3] = (floats){0};
    size_t whole = columns - columns % LANES;
    for (size_t k = 0; k < whole; k += LANES) {
        prefetch(weights, ahead + dtype_bytes(type, k * rows), dtype_bytes(type, LANES * rows));
        UNROLLED
        for (size_t r = 0; r < rows; r++) {
            floats weight = load_as(type, weights, r * columns + k);
            UNROLLED
            for (size_t i = 0; i < inputs; i++)
                sums[i][r] = fused(weight, load(in + i * columns + k), sums[i][r]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < inputs; i++) {
        quartet totals = sum_each(sums[i]);
        memcpy(out + i * stride, &totals, rows * sizeof *out);
    }
    for (size_t k = whole; k < columns; k++)
        for (size_t r = 0; r < rows; r++)
            for (size_t i = 0; i < inputs; i++)
                out[i * stride + r] = fmaf(dtype_read(type, weights, r * columns + k),
                                           in[i * columns + k], out[i * stride + r]);
}

/* A few inputs stay in the nearest cache while all the rows pass. */
SPECIALISED void float_rows(enum dtype type, size_t inputs, float *out, size_t stride,
                            const struct matrix *weights, const float *in)
{
    enum { LEAST_AHEAD = 4096 };
    size_t columns = weights->columns, bytes = dtype_bytes(type, columns), row = 0;
    size_t ahead = MAX(FLOAT_ROWS * bytes, LEAST_AHEAD);
    const char *data = weights->data;
    for (; row + FLOAT_ROWS <= weights->rows; row += FLOAT_ROWS)
        float_tile(type, FLOAT_ROWS, inputs, out + row, stride, data + row * bytes, columns, in,
                   ahead);
    for (; row < weights->rows; row++)
        float_tile(type, 1, inputs, out + row, stride, data + row * bytes, columns, in, ahead);
}

SPECIALISED void multiply_floats(enum dtype type, float *out, size_t stride,
                                 const struct matrix *weights, const struct inputs *in)
{
    size_t i = 0, columns = weights->columns;
    for (; i + FLOAT_INPUTS <= in->count; i += FLOAT_INPUTS)
        float_rows(type, FLOAT_INPUTS, out + i * stride, stride, weights, in->values + i * columns);
    for (; i + 2 <= in->count; i += 2)
        float_rows(type, 2, out + i * stride, stride, weights, in->values + i * columns);
    if (i < in->count)
        float_rows(type, 1, out + i * stride, stride, weights, in->values + i * columns);
}
