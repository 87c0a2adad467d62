/* Weights that are floats. The lanes run along a row, and are added up at its end. */
#pragma once

#include "kernel/simd/vectors.h"

#include <math.h>

enum { FLOAT_ROWS = 4, MOST_FLOAT_ROWS = 8 };

/* `rows` is 1 or a multiple of four, and they are `step` bytes apart and fill a vector. */
SPECIALISED void float_tile(enum dtype type, size_t rows, size_t inputs, float *out, size_t stride,
                            const char *weights, size_t columns, size_t step, const float *in)
{
    floats sums[FLOAT_INPUTS][MOST_FLOAT_ROWS];
    EACH (i, inputs)
        EACH (r, MAX(rows, 4))
            sums[i][r] = (floats){0};
    size_t whole = columns - columns % LANES, k = 0;
    /* A loop that might not run would tie up registers with zeros, and the inputs need them. */
    do {
        /* Neighbouring rows, read side by side, defeat the processor's own guess. */
        if (inputs > 1)
            prefetch(weights, rows * (step + dtype_bytes(type, k)),
                     dtype_bytes(type, LANES * rows));
        EACH (r, rows) {
            floats weight = load_as(type, weights + r * step, k);
            EACH (i, inputs)
                sums[i][r] = fused(weight, load(in + i * columns + k), sums[i][r]);
        }
    } while ((k += LANES) < whole);
    EACH (i, inputs) {
        EACH (four, (rows + 3) / 4) {
            const floats *s = &sums[i][4 * four];
            quartet totals = fold((floats)sum_runs(
                FLOAT_LANES, (struct four){{(bits)s[0], (bits)s[1], (bits)s[2], (bits)s[3]}}));
            memcpy(out + i * stride + 4 * four, &totals, MIN(rows, 4) * sizeof *out);
        }
    }
}

/* Adds the columns that fill no vector. */
static void add_last_columns(float *out, size_t stride, const struct matrix *weights,
                             const struct inputs *in)
{
    size_t columns = weights->columns, whole = columns - columns % LANES;
    for (size_t row = 0; row < weights->rows; row++) {
        float last[LANES];
        dtype_widen(weights->type, (const char *)weights->data + row * matrix_stride(weights),
                    whole, columns - whole, last);
        for (size_t i = 0; i < in->count; i++) {
            float sum = whole ? out[i * stride + row] : 0;
            for (size_t k = whole; k < columns; k++)
                sum = fmaf(last[k - whole], in->values[i * columns + k], sum);
            out[i * stride + row] = sum;
        }
    }
}

/* A few inputs stay in the nearest cache while all the rows pass. */
SPECIALISED void float_rows(enum dtype type, size_t inputs, float *out, size_t stride,
                            const struct matrix *weights, const float *in)
{
    const size_t rows = inputs == 1 ? MIN(LANES, MOST_FLOAT_ROWS) : FLOAT_ROWS;
    size_t columns = weights->columns, row = 0;
    size_t step = dtype_bytes(type, columns) * (1 + weights->skipped);
    const char *data = weights->data;
    for (; row + rows <= weights->rows; row += rows)
        float_tile(type, rows, inputs, out + row, stride, data + row * step, columns, step, in);
    for (; row < weights->rows; row++)
        float_tile(type, 1, inputs, out + row, stride, data + row * step, columns, step, in);
}

SPECIALISED void multiply_floats(enum dtype type, float *out, size_t stride,
                                 const struct matrix *weights, const struct inputs *in)
{
    size_t columns = weights->columns, i = columns < LANES ? in->count : 0;
    for (; i + FLOAT_INPUTS <= in->count; i += FLOAT_INPUTS)
        float_rows(type, FLOAT_INPUTS, out + i * stride, stride, weights, in->values + i * columns);
    for (; i + 2 <= in->count; i += 2)
        float_rows(type, 2, out + i * stride, stride, weights, in->values + i * columns);
    if (i < in->count)
        float_rows(type, 1, out + i * stride, stride, weights, in->values + i * columns);
    if (columns % LANES)
        add_last_columns(out, stride, weights, in);
}
