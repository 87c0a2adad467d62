/* Floats to integers: the inputs of quantised products, and weights as they are loaded. */
#pragma once

#include "kernel/simd/unpacking.h"

/* Compared as integers, magnitudes keep their order, and a NaN wins and so is passed on. */
SPECIALISED float largest_magnitude(enum dtype type, const void *values, size_t count)
{
    ints most = {0};
    for (size_t group = 0; group < count; group += QUANT_GROUP) {
        EACH (i, QUANT_GROUP / LANES)
            most = larger_ints(most, (ints)load_as(type, values, group + LANES * i) & INT32_MAX);
    }
    return float_from_bits((uint32_t)largest_lane(most));
}

/*
 * The scale also keeps the sum of each two neighbours within 128. Then their products with any two
 * unsigned bytes fit in a short, and Q8_0 needs no instructions to move signs about.
 */
static void round_group(struct rounded_group *out, const float *values)
{
    ints most = {0};
    EACH (i, QUANT_GROUP / LANES) {
        floats x = load(values + LANES * i), pairs = x + (floats)((long_bits)x >> 32);
        most = larger_ints(most, larger_ints((ints)x & INT32_MAX, (ints)pairs & INT32_MAX));
    }
    float scale = float_from_bits((uint32_t)largest_lane(most)) / INT8_MAX;
    floats sums = {0};
    EACH (i, QUANT_GROUP / LANES) {
        ints integers = nearest(load(values + LANES * i) * inverse_of_scale(scale));
        store_bytes(out->integers + LANES * i, integers);
        sums += to_floats(integers);
    }
    float sum = sum_lanes(sums);
    out->scale = scale;
    out->sum = scale * sum;
    out->start = nearest(spread(sum * -Q8_0_OFFSET))[0];
}

static void round_block(struct rounded_block *out, const float *values)
{
    enum { HALF = QUANT_GROUP / 2 };
    const int zero = dtype_layout(DTYPE_Q6_K)->zero;
    out->scale = largest_magnitude(DTYPE_F32, values, K_BLOCK) / INT8_MAX;
    float inverse = inverse_of_scale(out->scale);
    for (size_t i = 0; i < K_BLOCK; i += LANES)
        store_bytes(out->integers + i, nearest(load(values + i) * inverse));
    memset(out->sums, 0, sizeof out->sums);
    for (size_t half = 0; half < K_BLOCK / HALF; half++) {
        const int8_t *x = out->integers + half * HALF;
        int first = 0, last = 0;
        EACH (i, HALF / 4) {
            first += x[4 * i] + x[4 * i + 1];
            last += x[4 * i + 2] + x[4 * i + 3];
        }
        /* Q6_K's sums start from here, so that they end as if its integers had lost their zero. */
        out->starts[half] = NARROW_SUMS ? (uint16_t)(-zero * first) | (uint32_t)(-zero * last) << 16
                                        : (uint32_t)(-zero * (first + last));
        /* Each four are in the order 0 2 1 3, as widen_bytes() leaves what they multiply. */
        size_t group = half / 2, place = (group & 4) | (group & 1) << 1 | (group & 2) >> 1;
        out->sums[place] = (int16_t)(out->sums[place] + first + last);
    }
}

static void round_inputs(const struct inputs *in, size_t vector, size_t columns)
{
    const float *values = in->values + vector * columns;
    for (size_t group = 0; in->groups && group < columns / QUANT_GROUP; group++)
        round_group(&in->groups[group * in->count + vector], values + group * QUANT_GROUP);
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
        EACH (i, QUANT_GROUP / LANES)
            store_bytes(out + layout->low + LANES * i,
                        nearest(load_as(type, in, LANES * i) * inverse));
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
