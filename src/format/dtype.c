#include "format/dtype.h"

/* Integer `i` of a block of one group: low nibbles hold its first half, high ones the second. */
static int small_integer(const struct dtype_layout *layout, const uint8_t *block, size_t i)
{
    int low = block[layout->low + i % 16] >> 4 * (i / 16) & 15;
    return layout->high ? low | (block[layout->high + i / 8] >> i % 8 & 1) << 4 : low;
}

static void widen_small(enum dtype type, const uint8_t *block, float *out)
{
    const struct dtype_layout *layout = dtype_layout(type);
    float scale = float_from_half(load_half(block));
    float minimum = layout->has_minimum ? float_from_half(load_half(block + 2)) : 0;
    for (size_t i = 0; i < QUANT_GROUP; i++) {
        int integer = type == DTYPE_Q8_0 ? (int8_t)block[layout->low + i]
                                         : small_integer(layout, block, i) - layout->zero;
        out[i] = scale * (float)integer + minimum;
    }
}

/* Two groups share 32 bytes, a nibble each, and fifth bits lie in one plane a group. */
static void widen_q4_k_or_q5_k(const struct dtype_layout *layout, const uint8_t *block, float *out)
{
    uint64_t scales = unpack_sixes(block + layout->parts, 0);
    uint64_t minimums = unpack_sixes(block + layout->parts, 1);
    for (size_t group = 0; group < K_GROUPS; group++, scales >>= 8, minimums >>= 8) {
        float scale = float_from_half(load_half(block)) * (float)(scales & 0xFF);
        float minimum = -float_from_half(load_half(block + 2)) * (float)(minimums & 0xFF);
        const uint8_t *low = block + layout->low + group / 2 * QUANT_GROUP;
        for (size_t i = 0; i < QUANT_GROUP; i++) {
            int high = layout->high ? block[layout->high + i] >> group & 1 : 0;
            *out++ = scale * (float)((low[i] >> 4 * (group % 2) & 15) | high << 4) + minimum;
        }
    }
}

/* Four groups share 64 bytes of nibbles and 32 of bit pairs. Each half group has a scale. */
static void widen_q6_k(const struct dtype_layout *layout, const uint8_t *block, float *out)
{
    float scale = float_from_half(load_half(block + layout->scale));
    for (size_t group = 0; group < K_GROUPS; group++) {
        const uint8_t *low = block + (group / 4 * 2 + group % 2) * QUANT_GROUP;
        const uint8_t *high = block + layout->high + group / 4 * QUANT_GROUP;
        const int8_t *parts = (const int8_t *)block + layout->parts + 2 * group;
        for (size_t i = 0; i < QUANT_GROUP; i++) {
            int integer = (low[i] >> 2 * (group & 2) & 15) | (high[i] >> 2 * (group % 4) & 3) << 4;
            int8_t part = parts[i / 16];
            *out++ = scale * (float)part * (float)(integer - layout->zero);
        }
    }
}

void dtype_widen(enum dtype type, const void *array, size_t first, size_t count, float *out)
{
    const struct dtype_layout *layout = dtype_layout(type);
    const uint8_t *block = (const uint8_t *)array + dtype_bytes(type, first);
    /* The common types have loops of their own, which a compiler can vectorise. */
    if (type == DTYPE_F32) {
        memcpy(out, block, count * sizeof *out);
    } else if (type == DTYPE_F16) {
        for (size_t i = 0; i < count; i++)
            out[i] = dtype_read(DTYPE_F16, block, i);
    } else if (type == DTYPE_BF16) {
        for (size_t i = 0; i < count; i++)
            out[i] = dtype_read(DTYPE_BF16, block, i);
    } else {
        for (size_t i = 0; i < count; i += layout->weights, block += layout->bytes) {
            if (type == DTYPE_F64)
                out[i] = dtype_read(type, block, 0);
            else if (layout->weights == QUANT_GROUP)
                widen_small(type, block, out + i);
            else if (type == DTYPE_Q6_K)
                widen_q6_k(layout, block, out + i);
            else
                widen_q4_k_or_q5_k(layout, block, out + i);
        }
    }
}
