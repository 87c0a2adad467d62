/* Sums as people type them. */
#include "support/unit.h"

#include "base/buf.h"
#include "tools/calc.h"

static char *result_of(const char *expression)
{
    struct error error;
    char *value = calculate(expression, &error);
    return value ? value : xstrdup(error.message);
}

TEST(each_wording_has_its_value_or_its_reason)
{
    static const char *const cases[][2] = {
        {"2+3*4", "14"},
        {"(2 + 3) x 4", "20"},
        {"2(3+4)", "14"},
        {"17x23", "391"},
        {"6 × 7 ÷ 4", "10.5"},
        {"10 - 3 - 2", "5"},
        {"-2^2", "-4"},
        {"2^3^2", "512"},
        {"2 ** -1", "0.5"},
        {"17 % 5", "2"},
        {"-7 mod 3", "2"},
        {"1,000,000 / 8", "125000"},
        {"1,234.5 + .5", "1235"},
        {"3,5 * 2", "7"},
        {"0.1 + 0.2", "0.3"},
        {"1.5e3 + 1", "1501"},
        {"10 / 3", "3.33333333333"},
        {"0 * -1", "0"},
        {"123456789 * 1000000", "123456789000000"},
        {"$12.50 times 4", "50"},
        {"What is 17 TIMES 23?", "391"},
        {"9 plus 10 minus 4", "15"},
        {"6 multiplied by 7 divided by 2", "21"},
        {"9 over 4", "2.25"},
        {"2 to the power of 10", "1024"},
        {"12 squared plus 2 cubed", "152"},
        {"15% of 1,200", "180"},
        {"20 percent of 50", "10"},
        {"80 + 10%", "88"},
        {"10% + 20%", "0.3"},
        {"80 + 10% of 50", "85"},
        {"the square root of 144", "12"},
        {"cube root of 27", "3"},
        {"cube root of -8", "-2"},
        {"two thousand five hundred million", "2500000000"},
        {"half of 90", "45"},
        {"double 21", "42"},
        {"twenty one times two", "42"},
        {"forty-two minus seventeen", "25"},
        {"twenty-three", "23"},
        {"twenty - three", "17"},
        {"a hundred and five plus a dozen", "117"},
        {"two million three hundred thousand and one", "2300001"},
        {"five hundred thousand", "500000"},
        {"2.5 million / 2", "1250000"},
        {"three point one four", "3.14"},
        {"add 4 and 5", "9"},
        {"add 4 to 5", "9"},
        {"add 1, 2 and 3", "6"},
        {"add a hundred and five", "105"},
        {"add one hundred and five to ten", "115"},
        {"subtract 4 from 10", "6"},
        {"multiply 6 by 7", "42"},
        {"divide 10 by 4", "2.5"},
        {"the sum of 2 and 3", "5"},
        {"product of a hundred and three", "300"},
        {"1 / 0", "division by zero"},
        {"5 mod 0", "division by zero"},
        {"square root of -1", "it has no real answer"},
        {"9^9^9", "the number is too big"},
        {"(1 + 2", "a bracket is not closed"},
        {"subtract 4", "a number is missing"},
        {"2 +", "that is not a sum"},
        {"2 3", "that is not a sum"},
        {"tender", "that is not a sum"},
        {"", "that is not a sum"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *result = result_of(cases[i][0]), *line = xprintf("%s: %s", cases[i][0], result);
        assert_text(xprintf("%s: %s", cases[i][0], cases[i][1]), line);
        free(result);
        free(line);
    }
}

TEST(no_way_of_nesting_is_bottomless)
{
    static const char *const openers[] = {"(", "-", "2^", "half of ", "add ", "divide "};
    for (size_t i = 0; i < COUNT(openers); i++) {
        struct buf text = {0};
        for (int depth = 0; depth < 100000; depth++)
            buf_puts(&text, openers[i]);
        assert_text(result_of(text.data), "it is nested too deeply");
        buf_free(&text);
    }
}

TEST(random_sums_agree_with_c)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        long n[4];
        for (size_t i = 0; i < COUNT(n); i++)
            n[i] = (long)random_below(&seed, 2000) - 1000;
        char *text = xprintf("%ld minus %ld x (%ld + %ld)", n[0], n[1], n[2], n[3]),
             *expected = xprintf("%ld", n[0] - n[1] * (n[2] + n[3]));
        assert_text(result_of(text), expected);
        free(text);
        free(expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_wording_has_its_value_or_its_reason),
        cmocka_unit_test(no_way_of_nesting_is_bottomless),
        cmocka_unit_test(random_sums_agree_with_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
