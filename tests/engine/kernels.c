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

static void *random_weights(enum dtype type, size_t count)
{
    if (type == DTYPE_F32)
        return random_floats(count);
    uint16_t *halves = xcalloc(count, sizeof *halves);
    for (size_t i = 0; i < count; i++)
        halves[i] =
            (uint16_t)(random_below(2) << 15 |
                       (type == DTYPE_F16 ? random_below(0x3C00) : 0x3C00 + random_below(0x380)));
    return halves;
}

static void compare_products(enum dtype type, size_t rows, size_t columns, size_t count)
{
    const struct kernels *best = kernels_choose();
    void *data = random_weights(type, rows * columns);
    struct matrix weights = {type, rows, columns, data};
    float *in = random_floats(count * columns), *one = random_floats(rows);
    float *fast = random_floats(count * rows), *plain = random_floats(count * rows);
    best->multiply(fast, rows, &weights, 0, rows, in, count);
    kernels_portable.multiply(plain, rows, &weights, 0, rows, in, count);
    for (size_t i = 0; i < count * rows; i++) {
        size_t row = i % rows;
        assert_true(fabsf(fast[i] - plain[i]) < 1e-4f);
        best->multiply(one, rows, &weights, row, row + 1, in + i / rows * columns, 1);
        assert_memory_equal(&one[row], &fast[i], sizeof(float));
    }
    free(data);
    free(in);
    free(one);
    free(fast);
    free(plain);
}

static void products_agree_however_they_are_grouped(void **state)
{
    (void)state;
    if (kernels_choose() == &kernels_portable)
        skip();
    for (enum dtype type = DTYPE_F32; type <= DTYPE_BF16; type++)
        for (size_t i = 0; i < COUNT(lengths); i++)
            for (size_t count = 1; count <= 7; count++)
                compare_products(type, 1 + random_below(11), lengths[i], count);
}

static void blends_agree(void **state)
{
    (void)state;
    if (kernels_choose() == &kernels_portable)
        skip();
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
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_agree_however_they_are_grouped),
        cmocka_unit_test(blends_agree),
        cmocka_unit_test(halves_widen_exactly),
    };
    return cmocka_run_group_tests_name("kernels", tests, NULL, NULL);
}
