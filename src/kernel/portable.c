/* Plain C, written so that a compiler can vectorise it. The other tables are tested against it. */
#include "kernel/kernels.h"

#include "base/mem.h"

#include <math.h>

enum { LANES = 8, CHUNK = K_BLOCK };

static float dot(const float *a, const float *b, size_t count)
{
    float lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void multiply(float *out, size_t stride, const struct matrix *weights, size_t first_row,
                     size_t end_row, const struct inputs *in)
{
    size_t columns = weights->columns, count = in->count;
    float chunk[CHUNK];
    for (size_t row = first_row; row < end_row; row++) {
        for (size_t i = 0; i < count; i++)
            out[i * stride + row] = 0;
        for (size_t column = 0; column < columns; column += CHUNK) {
            size_t length = MIN(CHUNK, columns - column);
            dtype_widen(weights->type, weights->data, row * columns + column, length, chunk);
            for (size_t i = 0; i < count; i++)
                out[i * stride + row] += dot(chunk, in->values + i * columns + column, length);
        }
    }
}

static void blend(float *out, const struct matrix *values, const float *shares)
{
    const float *row = values->data;
    memset(out, 0, values->columns * sizeof *out);
    for (size_t r = 0; r < values->rows; r++, row += values->columns)
        for (size_t i = 0; i < values->columns; i++)
            out[i] += shares[r] * row[i];
}

static bool add_as_halves(uint16_t *out, enum dtype type, const void *weights, const float *change,
                          size_t count)
{
    float chunk[CHUNK];
    bool fits = true;
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t length = MIN(CHUNK, count - first);
        dtype_widen(type, weights, first, length, chunk);
        for (size_t i = 0; i < length; i++) {
            float sum = chunk[i] + change[first + i];
            fits &= fabsf(sum) < HALF_OVERFLOW;
            out[first + i] = half_from_float(sum);
        }
    }
    return fits;
}

const struct kernels kernels_portable = {"portable", multiply, blend, NULL, add_as_halves};
