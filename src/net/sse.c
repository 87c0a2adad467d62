#include "net/sse.h"

#include "base/text.h"

#include <string.h>

static bool end_event(struct sse *sse)
{
    /* Each data line added a newline; the last one is not part of the event. */
    bool has_data = sse->data.length > 0;
    buf_truncate(&sse->data, sse->data.length - has_data);
    bool go_on = !has_data ||
                 sse->deliver(sse->context, buf_text(&sse->type), sse->data.data, sse->data.length);
    buf_truncate(&sse->data, 0);
    buf_truncate(&sse->type, 0);
    return go_on;
}

static bool end_line(struct sse *sse)
{
    const char *line = buf_text(&sse->line), *end = line + sse->line.length;
    if (!sse->started && starts_with(line, "\xEF\xBB\xBF"))
        line += 3;
    sse->started = true;
    if (line == end)
        return end_event(sse);
    size_t name = strcspn(line, ":");
    const char *value = line[name] == ':' ? line + name + 1 + (line[name + 1] == ' ') : end;
    if (name == strlen("data") && starts_with(line, "data")) {
        buf_add(&sse->data, value, (size_t)(end - value));
        buf_putc(&sse->data, '\n');
    } else if (name == strlen("event") && starts_with(line, "event")) {
        buf_truncate(&sse->type, 0);
        buf_puts(&sse->type, value);
    }
    return true;
}

bool sse_feed(struct sse *sse, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool second_half = sse->after_cr && bytes[i] == '\n';
        sse->after_cr = bytes[i] == '\r';
        if (bytes[i] != '\r' && bytes[i] != '\n') {
            buf_putc(&sse->line, bytes[i]);
        } else if (!second_half) {
            if (!end_line(sse))
                return false;
            buf_truncate(&sse->line, 0);
        }
    }
    sse->too_long = sse->line.length + sse->data.length > SSE_EVENT_LIMIT;
    return !sse->too_long;
}

void sse_free(struct sse *sse)
{
    buf_free(&sse->line);
    buf_free(&sse->type);
    buf_free(&sse->data);
}
