/*
 * The vector kernels are written once, in this folder, for vectors of any width. The file of an
 * instruction set defines LANES, includes this, defines what it declares, and includes table.h.
 */
#pragma once

#include "base/mem.h"
#include "kernel/kernels.h"

/* Forced inlining turns the type and tile size into constants, and the sums into registers. */
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define VECTOR __attribute__((vector_size(4 * LANES)))

typedef float floats VECTOR;
typedef int32_t ints VECTOR;
typedef uint32_t bits VECTOR;
typedef int16_t shorts VECTOR;

struct four {
    bits vectors[4];
};

/* a * b + c, rounded once. */
SPECIALISED floats fused(floats a, floats b, floats c);
/* A NaN in `b` is passed on. */
SPECIALISED floats larger(floats a, floats b);
SPECIALISED floats smaller(floats a, floats b);
SPECIALISED ints larger_ints(ints a, ints b);
SPECIALISED int32_t largest_lane(ints lanes);

SPECIALISED floats load_f16(const void *halves);
SPECIALISED floats load_bf16(const void *halves);
SPECIALISED void store_f16(void *halves, floats values);
/* The F16 in the lower half of each lane. */
SPECIALISED floats widen_f16(bits lanes);
/* The lanes fit the narrower type. Each four shorts go in the order 0 2 1 3. */
SPECIALISED void store_shorts(int16_t *out, ints lanes);
SPECIALISED void store_bytes(void *out, ints lanes);

/* 16 bytes from `first`, 16 from `stride` further on, and so on. */
SPECIALISED bits load_strided(const uint8_t *first, size_t stride);
/* Transposes the square of lanes that each 16 bytes of the four vectors make. */
SPECIALISED struct four transpose(struct four in);

/* Each lane sums the products of its two shorts. The instruction set defines the struct. */
struct short_sums;
SPECIALISED void add_shorts(struct short_sums *sums, bits a, bits b);
SPECIALISED ints total_of_shorts(const struct short_sums *sums);

/*
 * Each lane sums the products of its four bytes; those of `weights` are below 64. If
 * NARROW_BYTE_SUMS, it keeps them as two shorts, and the caller must not let those overflow.
 */
SPECIALISED bits add_bytes(bits sums, bits weights, bits inputs);
/* One signed byte of each lane, in the form that add_scaled() takes as `factor`. */
SPECIALISED bits factor_from_byte(bits lanes, int byte);
SPECIALISED ints add_scaled(ints total, bits byte_sums, bits factor);

SPECIALISED floats spread(float value)
{
    return value - (floats){0};
}

SPECIALISED bits spread_four_bytes(const void *bytes)
{
    uint32_t lane;
    memcpy(&lane, bytes, sizeof lane);
    return lane + (bits){0};
}

SPECIALISED floats to_floats(ints lanes)
{
    return __builtin_convertvector(lanes, floats);
}

/* The lanes past `count` are zero. */
SPECIALISED floats load_some(const void *values, size_t count)
{
    floats lanes = {0};
    memcpy(&lanes, values, count * sizeof(float));
    return lanes;
}

SPECIALISED void store_some(float *out, floats lanes, size_t count)
{
    memcpy(out, &lanes, count * sizeof *out);
}

typedef float unaligned_floats VECTOR __attribute__((aligned(1), may_alias));

SPECIALISED floats load(const void *values)
{
    return *(const unaligned_floats *)values;
}

SPECIALISED void store(float *out, floats lanes)
{
    *(unaligned_floats *)out = lanes;
}

SPECIALISED floats load_as(enum dtype type, const void *array, size_t index)
{
    const char *at = (const char *)array + dtype_bytes(type, index);
    return type == DTYPE_F32 ? load(at) : type == DTYPE_F16 ? load_f16(at) : load_bf16(at);
}

/* It may look past the end of an array, so the address is not made by pointer arithmetic. */
SPECIALISED void prefetch(const void *base, size_t offset, size_t bytes)
{
    UNROLLED
    for (size_t line = 0; line < bytes; line += CACHE_LINE) /* NOLINTNEXTLINE(*-int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)base + offset + line));
}

typedef float quartet __attribute__((vector_size(16)));

/* Adds up the vector's runs of four lanes. */
SPECIALISED quartet fold(floats lanes)
{
    union {
        floats whole;
        quartet parts[LANES / 4];
    } vector = {lanes};
    quartet sum = vector.parts[0];
    UNROLLED
    for (size_t i = 1; i < LANES / 4; i++)
        sum += vector.parts[i];
    return sum;
}

SPECIALISED float sum_lanes(floats lanes)
{
    quartet four = fold(lanes);
    return (four[0] + four[1]) + (four[2] + four[3]);
}

/* Adding this rounds a float to the nearest integer, and leaves that in the low bits. */
#define ROUNDER 0x1.8p23f

SPECIALISED ints nearest(floats values)
{
    return (ints)((bits)(values + ROUNDER) - (bits)spread(ROUNDER));
}
