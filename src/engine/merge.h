/* Adds a low-rank change to a matrix of weights. Private to this folder. */
#pragma once

#include "base/pool.h"
#include "format/tensors.h"

/* The change is scale * b * a. */
struct low_rank {
    const struct tensor *a, *b;
    float scale;
    /* If not zero, the weights have each head of this many rows in adjacent-pair RoPE order. */
    size_t paired_head;
};

/* F32 for weights that wide, and F16 for the rest: fewer bits would round the change away. */
enum dtype merged_type(enum dtype type);
/* The sum, in that type, to free; or NULL if a value of it is not finite. */
void *merge_low_rank(const struct tensor *weights, const struct low_rank *change,
                     struct pool *pool);
/* All of a tensor's values, to free. */
float *tensor_floats(const struct tensor *tensor, size_t count);
