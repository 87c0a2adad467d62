/* The best kernels for this CPU against the portable ones, at sizes that leave remainders. */
#include "engine/support.h"

#include <math.h>

static const size_t lengths[] = {1, 7, 8, 9, 31, 33, 67, 255, 259, 577};

static float *random_floats(size_t count)
{
    float *values = xcalloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = random_signed();
    return values;
}

static uint16_t random_half(enum dtype type, uint32_t below)
{
    return (uint16_t)(random_below(2) << 15 |
                      (type == DTYPE_BF16 ? 0x3C00 + random_below(0x380) : random_below(below)));
}

/* Any bytes make a block, so long as its F16 factors are numbers. */
static void *random_blocks(enum dtype type, size_t count)
{
    const struct dtype_layout *layout = dtype_layout(type);
    size_t size = dtype_bytes(type, count);
    uint8_t *bytes = xcalloc(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_below(256);
    for (size_t at = layout->scale; at < size; at += layout->bytes) {
        uint32_t below = layout->weights == K_BLOCK ? 0x0C00 : 0x2000;
        uint16_t factors[] = {random_half(DTYPE_F16, below), random_half(DTYPE_F16, below)};
        memcpy(bytes + at, factors, layout->has_minimum ? 4 : 2);
    }
    return bytes;
}

static void *random_weights(enum dtype type, size_t count)
{
    if (type == DTYPE_F32)
        return random_floats(count);
    if (dtype_is_quantised(type))
        return random_blocks(type, count);
    uint16_t *halves = xcalloc(count, sizeof *halves);
    for (size_t i = 0; i < count; i++)
        halves[i] = random_half(type, 0x3C00);
    return halves;
}

/* Moves the values to where rounding puts them, which must be within half a step. */
static struct rounded *round_in_place(float *values, size_t groups)
{
    struct rounded *rounded = xcalloc(groups, sizeof *rounded);
    kernels_choose()->round(rounded, values, groups);
    for (size_t i = 0; i < groups * QUANT_GROUP; i++) {
        const struct rounded *group = &rounded[i / QUANT_GROUP];
        float value = group->scale * (float)group->integers[i % QUANT_GROUP];
        assert_true(fabsf(value - values[i]) <= 0.501f / INT8_MAX);
        values[i] = value;
    }
    return rounded;
}

static void compare_products(enum dtype type, size_t rows, size_t columns, size_t count)
{
    const struct kernels *best = kernels_choose();
    void *data = random_weights(type, rows * columns);
    struct matrix weights = {type, rows, columns, data};
    float *in = random_floats(count * columns), *one = random_floats(rows);
    float *fast = random_floats(count * rows), *plain = random_floats(count * rows);
    size_t groups = columns / QUANT_GROUP;
    struct rounded *rounded = round_in_place(in, dtype_is_quantised(type) ? count * groups : 0);
    best->multiply(fast, rows, &weights, 0, rows, &(struct inputs){in, count, rounded});
    kernels_portable.multiply(plain, rows, &weights, 0, rows, &(struct inputs){in, count});
    for (size_t i = 0; i < count * rows; i++) {
        size_t row = i % rows, input = i / rows;
        struct inputs alone = {in + input * columns, 1,
                               dtype_is_quantised(type) ? rounded + input * groups : NULL};
        assert_true(fabsf(fast[i] - plain[i]) < 1e-4f);
        best->multiply(one, rows, &weights, row, row + 1, &alone);
        assert_memory_equal(&one[row], &fast[i], sizeof(float));
    }
    free(data);
    free(in);
    free(rounded);
    free(one);
    free(fast);
    free(plain);
}

static void products_agree_however_they_are_grouped(void **state)
{
    (void)state;
    for (enum dtype type = DTYPE_F32; type <= DTYPE_BF16; type++)
        for (size_t i = 0; i < COUNT(lengths); i++)
            for (size_t count = 1; count <= 7; count++)
                compare_products(type, 1 + random_below(11), lengths[i], count);
}

static void quantised_products_agree_too(void **state)
{
    (void)state;
    for (enum dtype type = DTYPE_Q8_0; type <= DTYPE_Q6_K; type++)
        for (size_t blocks = 1; blocks <= 9; blocks += 2)
            for (size_t count = 1; count <= 9; count++)
                compare_products(type, 1 + random_below(5), blocks * dtype_layout(type)->weights,
                                 count);
}

static void blends_agree(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(lengths); i++) {
        size_t rows = 1 + random_below(40), columns = lengths[i];
        float *data = random_floats(rows * columns), *shares = random_floats(rows);
        float *fast = random_floats(columns), *plain = random_floats(columns);
        struct matrix values = {DTYPE_F32, rows, columns, data};
        kernels_choose()->blend(fast, &values, shares);
        kernels_portable.blend(plain, &values, shares);
        for (size_t column = 0; column < columns; column++)
            assert_true(fabsf(fast[column] - plain[column]) < 1e-5f);
        free(data);
        free(shares);
        free(fast);
        free(plain);
    }
}

static void halves_widen_exactly(void **state)
{
    (void)state;
    assert_true(float_from_half(0x0001) == 0x1p-24f);
    assert_true(float_from_half(0x3C00) == 1);
    assert_true(float_from_half(0xFBFF) == -65504);
    assert_true(isinf(float_from_half(0x7C00)));
    assert_true(isnan(float_from_half(0x7C01)));
}

int main(void)
{
    if (kernels_choose() == &kernels_portable)
        return skip_all("only the portable kernels run here");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_agree_however_they_are_grouped),
        cmocka_unit_test(quantised_products_agree_too),
        cmocka_unit_test(blends_agree),
        cmocka_unit_test(halves_widen_exactly),
    };
    return cmocka_run_group_tests_name("kernels", tests, NULL, NULL);
}
