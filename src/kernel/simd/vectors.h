/*
 * The vector kernels are written once, in this folder, for vectors of any width. The file of an
 * instruction set defines LANES, includes this, defines what it declares, and includes table.h.
 * It also says how many inputs a tile of each kind has registers for: FLOAT_INPUTS, GROUP_INPUTS
 * and BLOCK_INPUTS.
 */
#pragma once

#include "base/mem.h"
#include "kernel/kernels.h"

/* Forced inlining turns the type and tile size into constants, and the sums into registers. */
#define SPECIALISED static inline __attribute__((always_inline))
/* A loop that is unrolled whole, so that arrays which it indexes can be registers. */
#define EACH(i, count)                                                                             \
    _Pragma("GCC unroll 16") for (size_t i = 0, i##_end = (count); i < i##_end; i++)
/* The same, for a loop whose copies would take minutes to compile with a sanitizer's checks. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define EACH_LONG(i, count) for (size_t i = 0; i < (count); i++)
#else
#define EACH_LONG EACH
#endif
#define VECTOR __attribute__((vector_size(4 * LANES)))

typedef float floats VECTOR;
typedef int32_t ints VECTOR;
typedef uint32_t bits VECTOR;
typedef int16_t shorts VECTOR;
typedef uint16_t short_bits VECTOR;
typedef uint64_t long_bits VECTOR;

struct two {
    bits low, high;
};

struct four {
    bits vectors[4];
};

/*
 * The same vector, but the compiler must now have it in a register. Left alone, GCC reads an
 * operand from memory for each use, and regroups long sums until they spill.
 */
#ifdef REGISTER_CLASS
#define HELD(vector)                                                                               \
    ({                                                                                             \
        __auto_type held = (vector);                                                               \
        __asm__("" : "+" REGISTER_CLASS(held));                                                    \
        held;                                                                                      \
    })
#else
#define HELD(vector) (vector)
#endif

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
/* An F16 for each lane, `stride` bytes apart. Each is followed by at least 14 bytes. */
SPECIALISED floats gather_f16(const uint8_t *first, size_t stride);
/* The F16 in the lower half of each lane. */
SPECIALISED floats widen_f16(bits lanes);
/* The lanes fit in signed bytes. */
SPECIALISED void store_bytes(void *out, ints lanes);

/* A run is 16 bytes of a vector. These fill the runs from `stride` apart, and all alike. */
SPECIALISED bits load_runs(const uint8_t *first, size_t stride);
SPECIALISED bits spread_run(const void *bytes);
/* Within each run, takes 32 or 64 bits from `a` and `b` in turn. */
SPECIALISED struct two zip_32(bits a, bits b);
SPECIALISED struct two zip_64(bits a, bits b);

/* Adds to each lane the products of its two shorts. */
SPECIALISED ints add_shorts(ints total, bits a, bits b);
/*
 * Adds to each lane the products of its four bytes. The weights are unsigned unless SIGNED_WEIGHTS.
 * If NARROW_SUMS, a lane of `sums` is two shorts, for its first and its last two bytes.
 */
SPECIALISED bits add_bytes(bits sums, bits weights, bits inputs);
/* Copies one byte of each lane over the other three. */
SPECIALISED bits spread_byte(bits lanes, int byte);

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
    EACH (line, (bytes + CACHE_LINE - 1) / CACHE_LINE) /* NOLINTNEXTLINE(*-int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)base + offset + line * CACHE_LINE));
}

/* The same address, but what is read through it cannot be hoisted out of a loop and spilled. */
SPECIALISED const void *afresh(const void *address)
{
    __asm__ volatile("" : "+r"(address));
    return address;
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
    EACH (i, LANES / 4 - 1)
        sum += vector.parts[i + 1];
    return sum;
}

SPECIALISED float sum_lanes(floats lanes)
{
    quartet four = fold(lanes);
    return (four[0] + four[1]) + (four[2] + four[3]);
}

/* Transposes the square of lanes that each run of the four vectors makes. */
SPECIALISED struct four transpose(struct four in)
{
    struct two a = zip_32(in.vectors[0], in.vectors[1]), b = zip_32(in.vectors[2], in.vectors[3]);
    struct two low = zip_64(a.low, b.low), high = zip_64(a.high, b.high);
    return (struct four){{low.low, low.high, high.low, high.high}};
}

enum lane_type { FLOAT_LANES, INT_LANES, SHORT_LANES };

SPECIALISED bits add_two(enum lane_type type, struct two two)
{
    return type == FLOAT_LANES ? (bits)((floats)two.low + (floats)two.high)
           : type == INT_LANES ? two.low + two.high
                               : (bits)((short_bits)two.low + (short_bits)two.high);
}

/* Lane `i` of each run becomes the sum of that run of vector `i`. */
SPECIALISED bits sum_runs(enum lane_type type, struct four in)
{
    return add_two(type, zip_64(add_two(type, zip_32(in.vectors[0], in.vectors[1])),
                                add_two(type, zip_32(in.vectors[2], in.vectors[3]))));
}

/* Adding this rounds a float to the nearest integer, and leaves that in the low bits. */
#define ROUNDER 0x1.8p23f

SPECIALISED ints nearest(floats values)
{
    return (ints)((bits)(values + ROUNDER) - (bits)spread(ROUNDER));
}
