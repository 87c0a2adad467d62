/*
 * Models on the Hugging Face Hub, kept in the cache layout that its own tools use.
 *
 * A model's name is "owner/name", "owner/name:FILE", or "owner/name:TAG" for the GGUF file whose
 * name ends in that tag, such as Q4_K_M. `revision` may be NULL for the main branch.
 */
#pragma once

#include "base/watcher.h"

bool hub_is_model_name(const char *text);

/* Each returns the path of the model's folder or file, to free, or NULL. */

/* The copy in the cache, if it is complete. Never uses the network. */
char *hub_cached(const char *name, const char *revision);
/* Brings the cache up to date. */
char *hub_pull(const char *name, const char *revision, const struct watcher *watcher,
               struct error *error);

/* Adds the names of the complete models in the cache that are of a kind that mochi runs. */
void hub_list_cached(struct strings *names);
/* Deletes one file, or with a plain "owner/name" all that the cache has of the repository. */
bool hub_remove(const char *name, struct error *error);
