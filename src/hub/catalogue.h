/* The models that mochi suggests, from a file that ships with it. */
#pragma once

#include "base/watcher.h"

struct suggestion {
    char *name, *about;
    char *tokenizer;      /* where to get one, for a model that comes without; or NULL */
    int64_t size, memory; /* bytes, roughly */
    bool tried;
};

struct catalogue {
    struct suggestion *items;
    size_t count;
};

/* What is wrong with the file goes to the watcher. */
struct catalogue catalogue_load(const struct watcher *watcher);
void catalogue_free(struct catalogue *catalogue);

/* The name of the tokenizer that goes with a model, to free, or NULL. */
char *catalogue_tokenizer(const char *name);
