#include "engine/merge.h"

#include "kernel/kernels.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { ROWS_PER_TASK = 32 };

struct merge {
    const struct kernels *kernels;
    const struct tensor *weights;
    size_t paired_head;
    struct matrix a;
    const float *b; /* scaled */
    float *scratch; /* two rows a thread */
    void *out;
    atomic_bool out_of_range;
};

enum dtype merged_type(enum dtype type)
{
    return type == DTYPE_F32 || type == DTYPE_F64 ? DTYPE_F32 : DTYPE_F16;
}

float *tensor_floats(const struct tensor *tensor, size_t count)
{
    float *values = xcalloc(count, sizeof *values);
    dtype_widen(tensor->type, tensor->data, 0, count, values);
    return values;
}

/* Rows 2i and 2i + 1 of a paired head are rows i and i + half to Transformers. */
static size_t original_row(size_t row, size_t head)
{
    return head ? row - row % head + row % 2 * (head / 2) + row % head / 2 : row;
}

static bool merge_row(const struct merge *merge, size_t row, float *change, float *widened)
{
    size_t columns = merge->a.columns, first = row * columns;
    enum dtype type = merge->weights->type;
    const char *weights = (const char *)merge->weights->data + dtype_bytes(type, first);
    merge->kernels->blend(change, &merge->a,
                          merge->b + original_row(row, merge->paired_head) * merge->a.rows);
    if (type == DTYPE_F16 || type == DTYPE_BF16)
        return merge->kernels->add_as_halves((uint16_t *)merge->out + first, type, weights, change,
                                             columns);
    dtype_widen(type, weights, 0, columns, widened);
    if (merged_type(type) == DTYPE_F16)
        return merge->kernels->add_as_halves((uint16_t *)merge->out + first, DTYPE_F32, widened,
                                             change, columns);
    float *out = (float *)merge->out + first;
    bool finite = true;
    for (size_t i = 0; i < columns; i++) {
        out[i] = widened[i] + change[i];
        finite &= isfinite(out[i]) != 0;
    }
    return finite;
}

static void merge_rows(void *context, int task, int thread)
{
    struct merge *merge = context;
    size_t columns = merge->a.columns, first = (size_t)task * ROWS_PER_TASK;
    float *scratch = merge->scratch + 2 * columns * (size_t)thread;
    for (size_t row = first; row < MIN(first + ROWS_PER_TASK, merge->weights->shape[0]); row++)
        if (!merge_row(merge, row, scratch, scratch + columns))
            merge->out_of_range = true;
}

void *merge_low_rank(const struct tensor *weights, const struct low_rank *change, struct pool *pool)
{
    size_t rows = weights->shape[0], columns = weights->shape[1], rank = change->a->shape[0];
    float *a = tensor_floats(change->a, rank * columns), *b = tensor_floats(change->b, rows * rank);
    for (size_t i = 0; i < rows * rank; i++)
        b[i] *= change->scale;
    struct merge merge = {
        .kernels = kernels_choose(),
        .weights = weights,
        .paired_head = change->paired_head,
        .a = {DTYPE_F32, rank, columns, a},
        .b = b,
        .scratch = xcalloc(2 * columns * (size_t)pool_threads(pool), sizeof(float)),
        .out = xrealloc(NULL, rows, dtype_bytes(merged_type(weights->type), columns)),
    };
    pool_run(pool, (int)((rows + ROWS_PER_TASK - 1) / ROWS_PER_TASK), merge_rows, &merge);
    free(merge.scratch);
    free(a);
    free(b);
    if (!merge.out_of_range)
        return merge.out;
    free(merge.out);
    return NULL;
}
