/* Plain C, written so that a compiler can vectorise it. The other tables are tested against it. */
#include "kernel/kernels.h"

#include "base/mem.h"

enum { LANES = 8, CHUNK = 256 };

static void widen(const struct matrix *matrix, size_t first, size_t count, float *out)
{
    const uint16_t *halves = (const uint16_t *)matrix->data + first;
    if (matrix->type == DTYPE_F32)
        memcpy(out, (const float *)matrix->data + first, count * sizeof *out);
    else if (matrix->type == DTYPE_F16)
        for (size_t i = 0; i < count; i++)
            out[i] = float_from_half(halves[i]);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = float_from_bits((uint32_t)halves[i] << 16);
}

void matrix_row(const struct matrix *matrix, size_t row, float *out)
{
    widen(matrix, row * matrix->columns, matrix->columns, out);
}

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
                     size_t end_row, const float *in, size_t count)
{
    size_t columns = weights->columns;
    float chunk[CHUNK];
    for (size_t row = first_row; row < end_row; row++) {
        for (size_t i = 0; i < count; i++)
            out[i * stride + row] = 0;
        for (size_t column = 0; column < columns; column += CHUNK) {
            size_t length = MIN(CHUNK, columns - column);
            widen(weights, row * columns + column, length, chunk);
            for (size_t i = 0; i < count; i++)
                out[i * stride + row] += dot(chunk, in + i * columns + column, length);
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

const struct kernels kernels_portable = {"portable", multiply, blend};
