/* Watches streamed text for stop strings, holding back whatever might yet become one. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

struct stop_filter {
    const char *const *stops; /* ends with NULL */
    const char *dropped;      /* removed without stopping, or NULL */
    bool stopped;
    struct buf held;
};

/* Appends to `out` what is safe to show. After a stop, nothing is. */
void stop_filter_feed(struct stop_filter *filter, const char *text, struct buf *out);
/* Releases what was held back, since it was no stop after all, and frees the filter. */
void stop_filter_end(struct stop_filter *filter, struct buf *out);
