#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reserve(struct buf *buf, size_t extra)
{
    if (buf->data && buf->length + extra < buf->capacity)
        return;
    buf->capacity = MAX(buf->length + extra + 1, buf->capacity * 2);
    buf->data = xrealloc(buf->data, buf->capacity, 1);
}

void buf_splice(struct buf *buf, size_t at, size_t removed, const void *bytes, size_t added)
{
    reserve(buf, added);
    memmove(buf->data + at + added, buf->data + at + removed, buf->length - at - removed);
    if (added)
        memcpy(buf->data + at, bytes, added);
    buf->length = buf->length - removed + added;
    buf->data[buf->length] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    buf_splice(buf, buf->length, 0, bytes, length);
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_putc(struct buf *buf, int byte)
{
    reserve(buf, 1);
    buf->data[buf->length++] = (char)byte;
    buf->data[buf->length] = '\0';
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, args);
    if (length >= 0) {
        reserve(buf, (size_t)length);
        vsnprintf(buf->data + buf->length, (size_t)length + 1, format, again);
        buf->length += (size_t)length;
    }
    va_end(again);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_truncate(struct buf *buf, size_t length)
{
    if (length < buf->length) {
        buf->length = length;
        buf->data[length] = '\0';
    }
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (struct buf){0};
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
