/* The models that mochi suggests, from a file that ships with it. */
#pragma once

#include "base/watcher.h"

struct suggestion {
    char *name, *about;
    char *tokenizer; /* where to get one, for a model that comes without; or NULL */
    /* A tuned model is a repository's weights at one commit, and a shipped adapter; or all NULL. */
    char *base, *revision, *sha256, *adapter;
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

/* The model's entry, which is all zeros if it has none. */
struct suggestion catalogue_find(const char *name);
void suggestion_free(struct suggestion *entry);
/* Adds the names of the tuned models. */
void catalogue_list_tuned(struct strings *names);
