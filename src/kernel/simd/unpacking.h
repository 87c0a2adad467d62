/*
 * Turns one block of each of LANES rows, a band, into vectors with a lane a row. The weights stay
 * as the file has them, so loading copies nothing. format/dtype.c spells out the same layouts.
 */
#pragma once

#include "kernel/simd/vectors.h"

struct band {
    const uint8_t *block; /* of the first row */
    size_t stride;
};

/* Sixteen bytes of each row's block, four to a vector. */
SPECIALISED struct four bytes_at(struct band band, size_t offset)
{
    struct four rows;
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        rows.vectors[i] = load_strided(band.block + offset + i * band.stride, 4 * band.stride);
    return transpose(rows);
}

/* Bytes 0 and 2 of each lane, or bytes 1 and 3, as signed shorts. */
SPECIALISED bits widen_bytes(bits lanes, size_t odd)
{
    return (bits)((shorts)(odd ? lanes : lanes << 8) >> 8);
}

/* Moves bit `from` of each lane to `to`, and its neighbours with it. */
SPECIALISED bits move_bits(bits lanes, size_t from, size_t to)
{
    return from > to ? lanes >> (from - to) : lanes << (to - from);
}

/* A block of one group. A weight is scale * integer + minimum. */
struct unpacked_group {
    bits pairs[QUANT_GROUP / 2];
    floats scale, minimum;
};

SPECIALISED void unpack_group(enum dtype type, struct unpacked_group *out, struct band band)
{
    const struct dtype_layout *layout = dtype_layout(type);
    bits factors = bytes_at(band, 0).vectors[0];
    out->scale = widen_f16(factors);
    if (type != DTYPE_Q8_0)
        out->minimum =
            layout->has_minimum ? widen_f16(factors >> 16) : out->scale * (float)-layout->zero;
    UNROLLED
    for (size_t half = 0; half < 2; half++) {
        struct four low = bytes_at(band, layout->low + (type == DTYPE_Q8_0 ? 16 * half : 0));
        /* The upper short's fifth bits are those of the weights two further on. */
        bits fifths = bytes_at(band, layout->high).vectors[0] >> 16 * half & 0xFFFF;
        fifths |= fifths >> 2 << 16;
        UNROLLED
        for (size_t i = 0; i < 8; i++) {
            bits lanes = low.vectors[i / 2], *pair = &out->pairs[8 * half + i];
            if (type == DTYPE_Q8_0)
                *pair = widen_bytes(lanes, i % 2);
            else
                *pair = lanes >> (8 * (i % 2) + 4 * half) & 0x000F000F;
            if (layout->high)
                *pair |= move_bits(fifths, i / 2 * 4 + i % 2, 4) & 0x00100010;
        }
    }
}

/*
 * A K block has parts, which are groups, or half groups in Q6_K. A weight is
 * scale * the part's factor * integer + minimum * the part's offset.
 */
struct block_factors {
    bits factors[2 * K_GROUPS], offset_pairs[K_GROUPS];
    floats scale, minimum;
};

SPECIALISED size_t parts_of(enum dtype type)
{
    return type == DTYPE_Q6_K ? 2 * K_GROUPS : K_GROUPS;
}

SPECIALISED void unpack_factors(enum dtype type, struct block_factors *out, struct band band)
{
    const struct dtype_layout *layout = dtype_layout(type);
    struct four factors, offsets;
    if (type == DTYPE_Q6_K) {
        factors = offsets = bytes_at(band, layout->parts);
        out->scale = widen_f16(bytes_at(band, layout->bytes - 16).vectors[3] >> 16);
        out->minimum = out->scale * (float)-layout->zero;
    } else {
        struct four head = bytes_at(band, 0);
        const bits *v = head.vectors;
        out->scale = widen_f16(v[0]);
        out->minimum = -widen_f16(v[0] >> 16);
        /* As unpack_sixes() does. */
        factors =
            (struct four){{v[1] & 0x3F3F3F3F, (v[3] & 0x0F0F0F0F) | (v[1] >> 2 & 0x30303030)}};
        offsets =
            (struct four){{v[2] & 0x3F3F3F3F, (v[3] >> 4 & 0x0F0F0F0F) | (v[2] >> 2 & 0x30303030)}};
    }
    UNROLLED
    for (size_t part = 0; part < parts_of(type); part++)
        out->factors[part] = factor_from_byte(factors.vectors[part / 4], (int)part % 4);
    UNROLLED
    for (size_t pair = 0; pair < parts_of(type) / 2; pair++)
        out->offset_pairs[pair] = widen_bytes(offsets.vectors[pair / 2], pair % 2);
}

/* The integers of half a group of a K block. */
SPECIALISED struct four unpack_half_group(enum dtype type, struct band band, size_t index)
{
    const struct dtype_layout *layout = dtype_layout(type);
    size_t group = index / 2, within = 16 * (index % 2);
    bool six = type == DTYPE_Q6_K;
    size_t low_run = six ? group / 4 * 2 + group % 2 : group / 2, high_run = six ? group / 4 : 0;
    struct four out = bytes_at(band, layout->low + low_run * QUANT_GROUP + within);
    struct four high = bytes_at(band, layout->high + high_run * QUANT_GROUP + within);
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        out.vectors[i] = out.vectors[i] >> (six ? 2 * (group & 2) : 4 * (group % 2)) & 0x0F0F0F0F;
        if (six)
            out.vectors[i] |= move_bits(high.vectors[i], 2 * (group % 4), 4) & 0x30303030;
        else if (layout->high)
            out.vectors[i] |= move_bits(high.vectors[i], group, 4) & 0x10101010;
    }
    return out;
}
