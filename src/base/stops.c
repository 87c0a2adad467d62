#include "base/stops.h"

#include "base/text.h"

#include <string.h>

enum match { NONE, PARTIAL, WHOLE };

static enum match match(const char *text, const char *tag)
{
    return starts_with(text, tag) ? WHOLE : starts_with(tag, text) ? PARTIAL : NONE;
}

static void release(struct stop_filter *filter, bool more_to_come, struct buf *out)
{
    const char *start = buf_text(&filter->held), *at = start;
    while (*at && !filter->stopped) {
        enum match stop = NONE, drop = filter->dropped ? match(at, filter->dropped) : NONE;
        for (const char *const *tag = filter->stops; *tag; tag++)
            stop = MAX(stop, match(at, *tag));
        if (stop == WHOLE)
            filter->stopped = true;
        else if (more_to_come && (stop == PARTIAL || drop == PARTIAL))
            break;
        else if (drop == WHOLE)
            at += strlen(filter->dropped);
        else
            buf_putc(out, *at++);
    }
    buf_splice(&filter->held, 0, (size_t)(at - start), NULL, 0);
}

void stop_filter_feed(struct stop_filter *filter, const char *text, struct buf *out)
{
    buf_puts(&filter->held, text);
    release(filter, true, out);
}

void stop_filter_end(struct stop_filter *filter, struct buf *out)
{
    release(filter, false, out);
    buf_free(&filter->held);
}
