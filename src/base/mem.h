/* Allocation that cannot fail: running out of memory ends the program. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define PRINTF_LIKE(format_at, first) __attribute__((format(printf, format_at, first)))
#define NEVER_NULL __attribute__((returns_nonnull))

enum { CACHE_LINE = 64 };

NEVER_NULL void *xcalloc(size_t count, size_t size);
/* Starts on a cache line. Unlike xcalloc(), it touches all its pages at once. */
NEVER_NULL void *xcalloc_aligned(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xprintf(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);

/* Zeroed pages, which cost nothing until they are touched. This one can fail, and gives NULL. */
void *pages_new(size_t size);
/* For pages that will be filled from start to end. */
void pages_prefer_huge(void *pages, size_t size);
void pages_free(void *pages, size_t size);

/* Hands freed memory back to the system, after much of it was freed at once. */
void heap_trim(void);

/* Replaces an owned string with a copy of `text`, which may be NULL or part of the old one. */
void set_string(char **owned, const char *text);

/* Adds a zeroed element to an array that only ever grew through PUSH, and yields its address. */
#define PUSH(array, count)                                                                         \
    ((array) = grow_by_one(array, count, sizeof *(array)), &(array)[(count)++])
NEVER_NULL void *grow_by_one(void *array, size_t count, size_t size);

struct strings {
    char **items;
    size_t count;
};

/* Takes ownership of `text`. */
void strings_add(struct strings *list, char *text);
void strings_sort(struct strings *list);
void strings_free(struct strings *list);
