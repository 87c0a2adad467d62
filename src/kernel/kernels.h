/*
 * The arithmetic that the forward pass spends its time in, one table an instruction set.
 *
 * Within a table, each output value is summed in one fixed order, however the rows and inputs
 * are grouped into calls. So results do not depend on the batch size or the thread count.
 */
#pragma once

#include "format/dtype.h"

/* Row-major, of any type but F64. Floats are aligned to their size. */
struct matrix {
    enum dtype type;
    size_t rows, columns;
    const void *data;
};

/* A group of inputs as 8-bit integers, so that quantised weights need not become floats. */
struct rounded {
    int8_t integers[QUANT_GROUP];
    float scale, sum;
};

/* `count` vectors, each as long as a row of the weights. */
struct inputs {
    const float *values;
    size_t count;
    const struct rounded *rounded; /* the same, from round(); only quantised weights need it */
};

struct kernels {
    const char *name;
    /* out[i * stride + row] = weights[row] . in[i], for each input and the rows given. */
    void (*multiply)(float *out, size_t stride, const struct matrix *weights, size_t first_row,
                     size_t end_row, const struct inputs *in);
    /* out = the sum of shares[row] * values[row]; `values` is F32. */
    void (*blend)(float *out, const struct matrix *values, const float *shares);
    /* NULL if multiply() has no use for rounded inputs. */
    void (*round)(struct rounded *out, const float *values, size_t groups);
    /* out = weights + change, as F16; false if one does not fit. `weights` is F32, F16 or BF16. */
    bool (*add_as_halves)(uint16_t *out, enum dtype type, const void *weights, const float *change,
                          size_t count);
};

extern const struct kernels kernels_portable;
extern const struct kernels kernels_avx2;

/* The best table that this CPU and system support, or the one that MOCHI_KERNELS names. */
const struct kernels *kernels_choose(void);
