/* Floats to integers: the inputs of quantised products, and weights as they are loaded. */
#pragma once

#include "kernel/simd/vectors.h"

/* Compared as integers, magnitudes keep their order, and a NaN wins and so is passed on. */
SPECIALISED float largest_magnitude(enum dtype type, const void *values, size_t count)
{
    ints most = {0};
    for (size_t group = 0; group < count; group += QUANT_GROUP) {
        UNROLLED
        for (size_t i = 0; i < QUANT_GROUP; i += LANES)
            most = larger_ints(most, (ints)load_as(type, values, group + i) & INT32_MAX);
    }
    return float_from_bits((uint32_t)largest_lane(most));
}

static void round_groups(struct rounded_group *out, size_t stride, const float *values,
                         size_t columns)
{
    float scale = largest_magnitude(DTYPE_F32, values, columns) / INT16_MAX;
    float inverse = inverse_of_scale(scale);
    for (size_t first = 0; first < columns; first += QUANT_GROUP) {
        struct rounded_group *group = &out[first / QUANT_GROUP * stride];
        floats sum = {0};
        UNROLLED
        for (size_t i = 0; i < QUANT_GROUP; i += LANES) {
            ints integers = nearest(load(values + first + i) * inverse);
            store_shorts(group->integers + i, integers);
            sum += to_floats(integers);
        }
        group->scale = scale;
        group->sum = sum_lanes(sum);
    }
}

/* Where short `i` goes, in the order 0 2 1 3. */
SPECIALISED size_t place_of_short(size_t i)
{
    return (i & ~(size_t)3) | (i & 1) << 1 | (i & 2) >> 1;
}

static void round_block(struct rounded_block *out, const float *values)
{
    enum { HALF = QUANT_GROUP / 2 };
    out->scale = largest_magnitude(DTYPE_F32, values, K_BLOCK) / INT8_MAX;
    float inverse = inverse_of_scale(out->scale);
    for (size_t i = 0; i < K_BLOCK; i += LANES)
        store_bytes(out->integers + i, nearest(load(values + i) * inverse));
    memset(out->group_sums, 0, sizeof out->group_sums);
    for (size_t half = 0; half < K_BLOCK / HALF; half++) {
        int16_t sum = 0, *whole = &out->group_sums[place_of_short(half / 2)];
        for (size_t i = 0; i < HALF; i++)
            sum = (int16_t)(sum + out->integers[half * HALF + i]);
        out->half_group_sums[place_of_short(half)] = sum;
        *whole = (int16_t)(*whole + sum);
    }
}

static void round_inputs(const struct inputs *in, size_t vector, size_t columns)
{
    const float *values = in->values + vector * columns;
    if (in->groups)
        round_groups(in->groups + vector, in->count, values, columns);
    for (size_t block = 0; in->blocks && block < columns / K_BLOCK; block++)
        round_block(&in->blocks[block * in->count + vector], values + block * K_BLOCK);
}

SPECIALISED void quantise_as(enum dtype type, uint8_t *out, const char *in, size_t count)
{
    enum { AHEAD = 2048 };
    const struct dtype_layout *layout = dtype_layout(DTYPE_Q8_0);
    const size_t step = dtype_bytes(type, QUANT_GROUP);
    for (; count; count -= QUANT_GROUP, in += step, out += layout->bytes) {
        prefetch(in, AHEAD, step);
        float scale = largest_magnitude(type, in, QUANT_GROUP) / INT8_MAX;
        float inverse = inverse_of_scale(scale);
        uint16_t halves[LANES];
        store_f16(halves, spread(scale));
        memcpy(out, halves, sizeof *halves);
        UNROLLED
        for (size_t i = 0; i < QUANT_GROUP; i += LANES)
            store_bytes(out + layout->low + i, nearest(load_as(type, in, i) * inverse));
    }
}

static void quantise(uint8_t *out, enum dtype type, const void *in, size_t count)
{
    if (type == DTYPE_F32)
        quantise_as(DTYPE_F32, out, in, count);
    else if (type == DTYPE_F16)
        quantise_as(DTYPE_F16, out, in, count);
    else
        quantise_as(DTYPE_BF16, out, in, count);
}
