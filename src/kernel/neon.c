/* 64-bit NEON, built with and without dot products. simd/vectors.h says what each operation does.
 */
#define LANES 4
#define REGISTER_CLASS "w"
#include "kernel/simd/vectors.h"

#include <arm_neon.h>

#ifdef WITH_DOT
enum { NARROW_SUMS = false };
#else
enum { NARROW_SUMS = true };
#endif
enum { FLOAT_INPUTS = 4, GROUP_INPUTS = 4, BLOCK_INPUTS = 4, SIGNED_WEIGHTS = true };

SPECIALISED floats fused(floats a, floats b, floats c)
{
    return vfmaq_f32(c, a, b);
}

SPECIALISED floats larger(floats a, floats b)
{
    return vmaxq_f32(a, b);
}

SPECIALISED floats smaller(floats a, floats b)
{
    return vminq_f32(a, b);
}

SPECIALISED ints larger_ints(ints a, ints b)
{
    return vmaxq_s32(a, b);
}

SPECIALISED int32_t largest_lane(ints lanes)
{
    return vmaxvq_s32(lanes);
}

SPECIALISED floats load_f16(const void *halves)
{
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(halves)));
}

SPECIALISED floats load_bf16(const void *halves)
{
    return (floats)vshll_n_u16(vreinterpret_u16_u8(vld1_u8(halves)), 16);
}

SPECIALISED void store_f16(void *halves, floats values)
{
    vst1_u8(halves, vreinterpret_u8_f16(vcvt_f16_f32(values)));
}

SPECIALISED floats gather_f16(const uint8_t *first, size_t stride)
{
    uint16x4_t halves = {load_half(first), load_half(first + stride), load_half(first + 2 * stride),
                         load_half(first + 3 * stride)};
    return vcvt_f32_f16(vreinterpret_f16_u16(halves));
}

SPECIALISED floats widen_f16(bits lanes)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(lanes)));
}

SPECIALISED void store_bytes(void *out, ints lanes)
{
    int16x4_t half = vmovn_s32(lanes);
    int8x8_t bytes = vmovn_s16(vcombine_s16(half, half));
    memcpy(out, &bytes, LANES);
}

SPECIALISED bits spread_run(const void *bytes)
{
    return (bits)vld1q_u8(bytes);
}

SPECIALISED bits load_runs(const uint8_t *first, size_t stride)
{
    (void)stride;
    return spread_run(first);
}

SPECIALISED struct two zip_32(bits a, bits b)
{
    return (struct two){vzip1q_u32(a, b), vzip2q_u32(a, b)};
}

SPECIALISED struct two zip_64(bits a, bits b)
{
    return (struct two){(bits)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b),
                        (bits)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b)};
}

SPECIALISED ints add_shorts(ints total, bits a, bits b)
{
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    int32x4_t pairs = vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
    return (ints)((bits)total + (bits)pairs);
}

SPECIALISED bits add_bytes(bits sums, bits weights, bits inputs)
{
    int8x16_t w = (int8x16_t)weights, x = (int8x16_t)inputs;
#ifdef WITH_DOT
    return (bits)vdotq_s32((ints)sums, w, x);
#else
    int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(w), vget_low_s8(x)), vmull_high_s8(w, x));
    return (bits)((short_bits)sums + (short_bits)pairs);
#endif
}

SPECIALISED bits spread_byte(bits lanes, int byte)
{
    const bits firsts = {0, 4, 8, 12};
    bits places = (firsts + (uint32_t)byte) * 0x01010101;
    return (bits)vqtbl1q_u8((uint8x16_t)lanes, (uint8x16_t)places);
}

#include "kernel/simd/table.h"

#ifdef WITH_DOT
const struct kernels kernels_neon_dot = KERNELS("neon-dot");
#else
const struct kernels kernels_neon = KERNELS("neon");
#endif
