/* cmocka, with the headers that it wants first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#undef fail /* the program has its own */
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Checks a string that the caller owns, and frees it. */
static inline void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

/* Seeded, so that a property test fails the same way every time. */
static inline size_t random_below(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(*seed >> 33) % limit;
}
