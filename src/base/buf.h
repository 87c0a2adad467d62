/* A growing byte string. Zero-initialise it; once it holds anything, a NUL follows the data. */
#pragma once

#include "base/mem.h"

#include <stdarg.h>

struct buf {
    char *data;
    size_t length, capacity;
};

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, int byte);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);
/* Replaces `removed` bytes at `at` with `added` new ones, which must lie outside the buffer. */
void buf_splice(struct buf *buf, size_t at, size_t removed, const void *bytes, size_t added);
void buf_truncate(struct buf *buf, size_t length);

NEVER_NULL const char *buf_text(const struct buf *buf);
/* Hands the string to the caller and leaves the buffer empty. */
NEVER_NULL char *buf_take(struct buf *buf);
void buf_free(struct buf *buf);
