/*
 * The arithmetic that the forward pass spends its time in, one table an instruction set.
 *
 * Within a table, each output value is summed in one fixed order, however the rows and inputs
 * are grouped into calls. So results do not depend on the batch size or the thread count.
 */
#pragma once

#include "base/dtype.h"

/* Row-major, of F32, F16 or BF16, aligned to its element. */
struct matrix {
    enum dtype type;
    size_t rows, columns;
    const void *data;
};

struct kernels {
    const char *name;
    /* out[i * stride + row] = weights[row] . in[i], for `count` inputs and the rows given. */
    void (*multiply)(float *out, size_t stride, const struct matrix *weights, size_t first_row,
                     size_t end_row, const float *in, size_t count);
    /* out = the sum of shares[row] * values[row]; `values` is F32. */
    void (*blend)(float *out, const struct matrix *values, const float *shares);
};

extern const struct kernels kernels_portable;
extern const struct kernels kernels_avx2;

/* The best table that this CPU and system support, or the one that MOCHI_KERNELS names. */
const struct kernels *kernels_choose(void);

void matrix_row(const struct matrix *matrix, size_t row, float *out);
