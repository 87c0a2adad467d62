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

/* Sixteen bytes of each row's block, in a run. Row 4j + i has run `j` of vector `i`. */
SPECIALISED struct four runs_at(struct band band, size_t offset)
{
    struct four rows;
    EACH (i, 4)
        rows.vectors[i] = load_runs(band.block + offset + i * band.stride, 4 * band.stride);
    return rows;
}

/* The same bytes, with four of each row in each vector. */
SPECIALISED struct four lanes_at(struct band band, size_t offset)
{
    return transpose(runs_at(band, offset));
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

/* What is added to Q8_0's integers where add_bytes() wants them unsigned. */
enum { Q8_0_OFFSET = SIGNED_WEIGHTS ? 0 : 128 };

SPECIALISED bits with_offset(bits q8_0)
{
    return q8_0 ^ Q8_0_OFFSET * 0x01010101u;
}

/* A block of one group. A weight is scale * integer + minimum; Q8_0 has its offset instead. */
struct unpacked_group {
    bits integers[QUANT_GROUP / 4];
    floats scale, minimum;
};

SPECIALISED void unpack_group(enum dtype type, struct unpacked_group *out, struct band band)
{
    const struct dtype_layout *layout = dtype_layout(type);
    out->scale = gather_f16(band.block, band.stride);
    out->minimum = layout->has_minimum ? gather_f16(band.block + 2, band.stride)
                                       : out->scale * (float)-layout->zero;
    bits fifths = lanes_at(band, layout->high).vectors[0];
    EACH_LONG (half, 2) {
        struct four low = lanes_at(band, layout->low + (type == DTYPE_Q8_0 ? 16 * half : 0));
        EACH (i, 4) {
            bits lanes = type == DTYPE_Q8_0 ? with_offset(low.vectors[i])
                                            : low.vectors[i] >> 4 * half & 0x0F0F0F0F;
            /* The multiplication deals four bits out to four bytes. */
            if (layout->high)
                lanes |= (fifths >> (16 * half + 4 * i) & 15) * HELD(0x02040810 + (bits){0}) &
                         0x10101010;
            out->integers[4 * half + i] = lanes;
        }
    }
}

/*
 * A K block has parts, which are groups, or half groups in Q6_K. A weight is
 * scale * the part's factor * (integer - zero) + minimum * the part's offset.
 */
struct block_factors {
    struct four factors;             /* a byte each */
    bits offset_pairs[K_GROUPS / 2]; /* Q6_K has none, and no minimum */
    floats scale, minimum;
};

SPECIALISED size_t parts_of(enum dtype type)
{
    return type == DTYPE_Q6_K ? 2 * K_GROUPS : K_GROUPS;
}

SPECIALISED void unpack_factors(enum dtype type, struct block_factors *out, struct band band)
{
    const struct dtype_layout *layout = dtype_layout(type);
    if (type == DTYPE_Q6_K) {
        out->factors = lanes_at(band, layout->parts);
        out->scale = widen_f16(lanes_at(band, layout->bytes - 16).vectors[3] >> 16);
        return;
    }
    struct four head = lanes_at(band, 0);
    const bits *v = head.vectors;
    out->scale = widen_f16(v[0]);
    out->minimum = -widen_f16(v[0] >> 16);
    /* As unpack_sixes() does. */
    out->factors.vectors[0] = v[1] & 0x3F3F3F3F;
    out->factors.vectors[1] = (v[3] & 0x0F0F0F0F) | (v[1] >> 2 & 0x30303030);
    bits offsets[] = {v[2] & 0x3F3F3F3F, (v[3] >> 4 & 0x0F0F0F0F) | (v[2] >> 2 & 0x30303030)};
    EACH (pair, K_GROUPS / 2)
        out->offset_pairs[pair] = widen_bytes(offsets[pair / 2], pair % 2);
}

/* As wide as the sums that it scales. */
SPECIALISED bits factor_of(const struct block_factors *block, size_t part)
{
    bits bytes = spread_byte(block->factors.vectors[part / 4], (int)(part % 4));
    return NARROW_SUMS ? (bits)((shorts)bytes >> 8) : (bits)((ints)bytes >> 24);
}

/* The integers of half a group of a K block, as lanes_at() or else as runs_at() has them. */
SPECIALISED struct four unpack_half_group(enum dtype type, struct band band, size_t index,
                                          bool in_lanes)
{
    const struct dtype_layout *layout = dtype_layout(type);
    size_t group = index / 2, within = 16 * (index % 2);
    bool six = type == DTYPE_Q6_K;
    size_t low_at = layout->low + (six ? group / 4 * 2 + group % 2 : group / 2) * QUANT_GROUP;
    size_t high_at = layout->high + (six ? group / 4 : 0) * QUANT_GROUP;
    struct four out = runs_at(band, low_at + within), high = runs_at(band, high_at + within);
    if (in_lanes) {
        out = transpose(out);
        high = transpose(high);
    }
    EACH (i, 4) {
        out.vectors[i] = out.vectors[i] >> (six ? 2 * (group & 2) : 4 * (group % 2)) & 0x0F0F0F0F;
        if (six)
            out.vectors[i] |= move_bits(high.vectors[i], 2 * (group % 4), 4) & 0x30303030;
        else if (layout->high)
            out.vectors[i] |= move_bits(high.vectors[i], group, 4) & 0x10101010;
    }
    return out;
}

/* Q6_K's half groups come four from the same bytes, so this order needs the fewest registers. */
SPECIALISED size_t nth_half_group(enum dtype type, size_t n)
{
    return type == DTYPE_Q6_K ? (n & 8) | (n & 3) << 1 | (n & 4) >> 2 : n;
}
