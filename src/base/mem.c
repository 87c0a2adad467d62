#include "base/mem.h"

#include "base/buf.h"
#include "base/i18n.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static void *checked(void *memory)
{
    if (!memory) {
        fprintf(stderr, "mochi: %s\n", _("out of memory"));
        exit(1);
    }
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xcalloc_aligned(size_t count, size_t size)
{
    void *memory = NULL;
    bool ok =
        count <= SIZE_MAX / size && posix_memalign(&memory, CACHE_LINE, MAX(count, 1) * size) == 0;
    return memset(checked(ok ? memory : NULL), 0, count * size);
}

void *pages_new(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void pages_prefer_huge(void *pages, size_t size)
{
#ifdef MADV_HUGEPAGE
    madvise(pages, size, MADV_HUGEPAGE);
#else
    (void)pages, (void)size;
#endif
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

void heap_trim(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    size_t bytes;
    bool overflows = __builtin_mul_overflow(MAX(count, 1), size, &bytes);
    return checked(overflows ? NULL : realloc(memory, MAX(bytes, 1)));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xvprintf(const char *format, va_list args)
{
    struct buf text = {0};
    buf_vprintf(&text, format, args);
    return buf_take(&text);
}

char *xprintf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvprintf(format, args);
    va_end(args);
    return text;
}

void set_string(char **owned, const char *text)
{
    char *copy = text ? xstrdup(text) : NULL;
    free(*owned);
    *owned = copy;
}

void *grow_by_one(void *array, size_t count, size_t size)
{
    /* The capacity is implied: it doubles whenever the count reaches a power of two. */
    if ((count & (count - 1)) == 0)
        array = xrealloc(array, count * 2, size);
    memset((char *)array + count * size, 0, size);
    return array;
}

void strings_add(struct strings *list, char *text)
{
    *PUSH(list->items, list->count) = text;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}
