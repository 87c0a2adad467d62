/* The number types that weights are stored in. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum dtype { DTYPE_F32, DTYPE_F16, DTYPE_BF16, DTYPE_F64, DTYPE_UNKNOWN };

static inline size_t dtype_size(enum dtype type)
{
    return type == DTYPE_F64 ? 8 : type == DTYPE_F32 ? 4 : 2;
}

static inline float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float float_from_half(uint16_t half)
{
    uint32_t magnitude = (uint32_t)(half & 0x7FFF) << 13;
    /* The multiplication moves the exponent's bias, and normalises subnormals. */
    float value = (half & 0x7C00) == 0x7C00 ? float_from_bits(magnitude | 0x7F800000)
                                            : float_from_bits(magnitude) * 0x1p112f;
    return half & 0x8000 ? -value : value;
}

/* Element `index` of an array that need not be aligned. */
static inline float dtype_read(enum dtype type, const void *array, size_t index)
{
    union {
        uint16_t half;
        float single;
        double wide;
    } value;
    memcpy(&value, (const char *)array + index * dtype_size(type), dtype_size(type));
    switch (type) {
    case DTYPE_F32:
        return value.single;
    case DTYPE_F64:
        return (float)value.wide;
    case DTYPE_F16:
        return float_from_half(value.half);
    default:
        return float_from_bits((uint32_t)value.half << 16);
    }
}
