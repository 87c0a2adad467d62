/* Models on the Hugging Face Hub, kept in the cache layout that its own tools use. */
#pragma once

#include "base/watcher.h"

/* `revision` may be NULL for the main branch. Each returns a model folder to free, or NULL. */

/* The copy in the cache, if it is complete. Never uses the network. */
char *hub_cached(const char *repo, const char *revision);
/* Brings the cache up to date. */
char *hub_pull(const char *repo, const char *revision, const struct watcher *watcher,
               struct error *error);

/* Adds the ids of the cached repositories that hold a complete model. */
void hub_list_cached(struct strings *repos);
