/* A parser of server-sent events, fed bytes that may be split anywhere. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

enum { SSE_EVENT_LIMIT = 4 << 20 };

/* Set `deliver` and `context`, and zero the rest. */
struct sse {
    /* `type` is empty unless the event named one. Returning false stops the parser. */
    bool (*deliver)(void *context, const char *type, const char *data, size_t length);
    void *context;
    struct buf line, type, data;
    bool started, after_cr, too_long;
};

/* False once stopped, or once an event is too long. */
bool sse_feed(struct sse *sse, const char *bytes, size_t length);
/* An unfinished event is discarded. */
void sse_free(struct sse *sse);
