/* Files of "key = value" lines, as people type them: the config, personas and sprites. */
#pragma once

#include "base/buf.h"
#include "base/watcher.h"

enum { KEYVALUE_FILE_LIMIT = 4 << 20 };

/* The key is in lower case, with "-" for "_" and spaces. The value has lost its quotes. */
typedef bool keyvalue_reader(void *context, const char *key, const char *value,
                             struct error *error);

struct keyvalue_format {
    keyvalue_reader *read;
    bool trailing_comments; /* " #" ends an unquoted value */
};

/* Reads every line that it can. Each wrong one goes to the watcher as "NAME:LINE: cause". */
void keyvalue_parse(const char *text, const char *name, const struct keyvalue_format *format,
                    void *context, const struct watcher *watcher);

/* Appends a line that reads back as exactly this value. */
void keyvalue_put(struct buf *out, const char *key, const char *value);
