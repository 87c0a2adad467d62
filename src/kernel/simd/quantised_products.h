/*
 * Quantised weights times rounded inputs, with a lane a row. A block's sum is an exact integer,
 * and a row adds its blocks in order, so neither the tiling nor the vector's width changes a bit.
 *
 * One input waits for memory, and uses each block as it is unpacked. Several wait for arithmetic,
 * so a block of two bands is unpacked once and kept while all of them pass.
 */
#pragma once

#include "kernel/simd/unpacking.h"

enum { BANDS = 2, TILE_ROWS = BANDS * LANES, MOST_BLOCK_BYTES = 256 };

SPECIALISED bool is_k_type(enum dtype type)
{
    return dtype_layout(type)->weights == K_BLOCK;
}

/* The sums still lack the inputs' scale. */
SPECIALISED void group_tile(enum dtype type, size_t bands, size_t inputs, floats sums[][BANDS],
                            const struct unpacked_group *weights, const struct rounded_group *in)
{
    struct short_sums dots[GROUP_INPUTS][BANDS] = {0};
    UNROLLED
    for (size_t pair = 0; pair < QUANT_GROUP / 2; pair++) {
        UNROLLED
        for (size_t i = 0; i < inputs; i++) {
            bits x = spread_four_bytes(in[i].integers + 2 * pair);
            UNROLLED
            for (size_t b = 0; b < bands; b++)
                add_shorts(&dots[i][b], weights[b].pairs[pair], x);
        }
    }
    UNROLLED
    for (size_t i = 0; i < inputs; i++) {
        UNROLLED
        for (size_t b = 0; b < bands; b++) {
            floats sum =
                fused(to_floats(total_of_shorts(&dots[i][b])), weights[b].scale, sums[i][b]);
            sums[i][b] =
                type == DTYPE_Q8_0 ? sum : fused(weights[b].minimum, spread(in[i].sum), sum);
        }
    }
}

/* How many vectors of integers add_bytes() can sum before they must be scaled. */
SPECIALISED size_t run_length(enum dtype type)
{
    if (type == DTYPE_Q6_K)
        return NARROW_BYTE_SUMS ? 2 : 4;
    return type == DTYPE_Q5_K && NARROW_BYTE_SUMS ? 4 : 8;
}

/* Adds one part of a K block to the totals. `weights` is [vector][band]. */
SPECIALISED void add_part(enum dtype type, size_t bands, size_t inputs, ints totals[][BANDS],
                          const bits *weights, const struct block_factors *factors, size_t part,
                          const struct rounded_block *in)
{
    const size_t vectors = K_BLOCK / 4 / parts_of(type);
    UNROLLED
    for (size_t first = 0; first < vectors; first += run_length(type)) {
        bits runs[BLOCK_INPUTS][BANDS] = {0};
        UNROLLED
        for (size_t v = first; v < first + run_length(type); v++) {
            UNROLLED
            for (size_t i = 0; i < inputs; i++) {
                bits x = spread_four_bytes(in[i].integers + 4 * (part * vectors + v));
                UNROLLED
                for (size_t b = 0; b < bands; b++)
                    runs[i][b] = add_bytes(runs[i][b], weights[v * bands + b], x);
            }
        }
        UNROLLED
        for (size_t i = 0; i < inputs; i++) {
            UNROLLED
            for (size_t b = 0; b < bands; b++)
                totals[i][b] = add_scaled(totals[i][b], runs[i][b], factors[b].factors[part]);
        }
    }
}

SPECIALISED floats add_block(enum dtype type, floats sum, ints total,
                             const struct block_factors *factors, const struct rounded_block *in)
{
    const int16_t *part_sums = type == DTYPE_Q6_K ? in->half_group_sums : in->group_sums;
    struct short_sums offsets = {0};
    UNROLLED
    for (size_t pair = 0; pair < parts_of(type) / 2; pair++)
        add_shorts(&offsets, factors->offset_pairs[pair], spread_four_bytes(part_sums + 2 * pair));
    floats block = fused(to_floats(total), factors->scale,
                         to_floats(total_of_shorts(&offsets)) * factors->minimum);
    return fused(block, spread(in->scale), sum);
}

struct unpacked_blocks {
    bits integers[K_BLOCK / 4][BANDS];
    struct block_factors factors[BANDS];
};

SPECIALISED void block_tile(enum dtype type, size_t inputs, floats sums[][BANDS],
                            const struct unpacked_blocks *weights, const struct rounded_block *in)
{
    ints totals[BLOCK_INPUTS][BANDS] = {0};
    for (size_t part = 0; part < parts_of(type); part++)
        add_part(type, BANDS, inputs, totals,
                 (const bits *)weights->integers + part * (K_BLOCK / 4 / parts_of(type)) * BANDS,
                 weights->factors, part, in);
    UNROLLED
    for (size_t i = 0; i < inputs; i++) {
        UNROLLED
        for (size_t b = 0; b < BANDS; b++)
            sums[i][b] = add_block(type, sums[i][b], totals[i][b], &weights->factors[b], &in[i]);
    }
}

SPECIALISED struct band band_after(struct band band, size_t bands)
{
    return (struct band){band.block + bands * LANES * band.stride, band.stride};
}

SPECIALISED void groups_by_many(enum dtype type, floats sums[][BANDS], struct band first,
                                const struct rounded_group *in, size_t count)
{
    struct unpacked_group weights[BANDS];
    for (size_t b = 0; b < BANDS; b++)
        unpack_group(type, &weights[b], band_after(first, b));
    size_t i = 0;
    for (; i + GROUP_INPUTS <= count; i += GROUP_INPUTS)
        group_tile(type, BANDS, GROUP_INPUTS, sums + i, weights, in + i);
    for (; i < count; i++)
        group_tile(type, BANDS, 1, sums + i, weights, in + i);
}

SPECIALISED void blocks_by_many(enum dtype type, floats sums[][BANDS], struct band first,
                                const struct rounded_block *in, size_t count)
{
    struct unpacked_blocks weights;
    for (size_t b = 0; b < BANDS; b++) {
        unpack_factors(type, &weights.factors[b], band_after(first, b));
        UNROLLED
        for (size_t half = 0; half < 2 * (size_t)K_GROUPS; half++) {
            struct four integers = unpack_half_group(type, band_after(first, b), half);
            UNROLLED
            for (size_t v = 0; v < 4; v++)
                weights.integers[4 * half + v][b] = integers.vectors[v];
        }
    }
    size_t i = 0;
    for (; i + BLOCK_INPUTS <= count; i += BLOCK_INPUTS)
        block_tile(type, BLOCK_INPUTS, sums + i, &weights, in + i);
    for (; i < count; i++)
        block_tile(type, 1, sums + i, &weights, in + i);
}

/* Up to TILE_ROWS rows, by any number of inputs. */
SPECIALISED void rows_by_many(enum dtype type, float *out, size_t stride, struct band first,
                              size_t rows, const struct inputs *in)
{
    const size_t bytes = dtype_layout(type)->bytes, count = in->count;
    floats sums[MOST_INPUTS][BANDS];
    uint8_t padded[TILE_ROWS * MOST_BLOCK_BYTES];
    memset(sums, 0, count * sizeof *sums);
    for (size_t block = 0; block < first.stride / bytes; block++) {
        prefetch(first.block, TILE_ROWS * (first.stride + block * bytes), TILE_ROWS * bytes);
        struct band band = {first.block + block * bytes, first.stride};
        if (rows < TILE_ROWS) {
            for (size_t row = 0; row < TILE_ROWS; row++)
                memcpy(padded + row * bytes, band.block + MIN(row, rows - 1) * band.stride, bytes);
            band = (struct band){padded, bytes};
        }
        if (is_k_type(type))
            blocks_by_many(type, sums, band, in->blocks + block * count, count);
        else
            groups_by_many(type, sums, band, in->groups + block * count, count);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t b = 0; !is_k_type(type) && b < BANDS; b++)
            sums[i][b] *= in->groups[i].scale;
        if (rows == TILE_ROWS)
            memcpy(out + i * stride, sums[i], sizeof *sums);
        else
            memcpy(out + i * stride, sums[i], rows * sizeof *out);
    }
}

SPECIALISED floats block_by_one(enum dtype type, floats sum, struct band band,
                                const struct rounded_block *in, const uint8_t *next)
{
    const size_t parts = parts_of(type), halves = 2 * (size_t)K_GROUPS / parts;
    const size_t share = LANES * dtype_layout(type)->bytes / parts;
    struct block_factors factors;
    unpack_factors(type, &factors, band);
    ints totals[1][BANDS] = {0};
    UNROLLED
    for (size_t step = 0; step < parts; step++) {
        prefetch(next, step * share, share);
        /* In Q6_K, every other half group comes from the same bytes. */
        size_t part = type == DTYPE_Q6_K ? (step & 8) | (step & 3) << 1 | (step & 4) >> 2 : step;
        bits integers[QUANT_GROUP / 4];
        UNROLLED
        for (size_t half = 0; half < halves; half++) {
            struct four four = unpack_half_group(type, band, part * halves + half);
            UNROLLED
            for (size_t v = 0; v < 4; v++)
                integers[4 * half + v] = four.vectors[v];
        }
        add_part(type, 1, 1, totals, integers, &factors, part, in);
    }
    return add_block(type, sum, totals[0][0], &factors, in);
}

/* The CPU cannot guess at LANES short rows read side by side, so the next band is asked for. */
SPECIALISED floats band_by_one(enum dtype type, struct band first, const struct inputs *in)
{
    const size_t bytes = dtype_layout(type)->bytes;
    const uint8_t *next = band_after(first, 1).block;
    floats sums[1][BANDS] = {0};
    for (size_t block = 0; block < first.stride / bytes; block++) {
        struct band band = {first.block + block * bytes, first.stride};
        if (is_k_type(type)) {
            sums[0][0] = block_by_one(type, sums[0][0], band, &in->blocks[block],
                                      next + block * LANES * bytes);
        } else {
            struct unpacked_group weights;
            prefetch(next, block * LANES * bytes, LANES * bytes);
            unpack_group(type, &weights, band);
            group_tile(type, 1, 1, sums, &weights, &in->groups[block]);
        }
    }
    return is_k_type(type) ? sums[0][0] : sums[0][0] * in->groups->scale;
}

SPECIALISED void multiply_quantised(enum dtype type, float *out, size_t stride,
                                    const struct matrix *weights, const struct inputs *in)
{
    const uint8_t *data = weights->data;
    size_t bytes = dtype_bytes(type, weights->columns), row = 0;
    for (; in->count == 1 && row + LANES <= weights->rows; row += LANES)
        store(out + row, band_by_one(type, (struct band){data + row * bytes, bytes}, in));
    for (; row < weights->rows; row += TILE_ROWS)
        rows_by_many(type, out + row, stride, (struct band){data + row * bytes, bytes},
                     MIN(TILE_ROWS, weights->rows - row), in);
}
