/*
 * Models on the Hugging Face Hub, kept in the cache layout that its own tools use.
 *
 * A model's name is "owner/name", "owner/name:FILE", or "owner/name:TAG" for the GGUF file whose
 * name ends in that tag, such as Q4_K_M. The name of a tuned model in the catalogue stands for its
 * base. `revision` may be NULL for the main branch, or for the commit that the catalogue gives.
 */
#pragma once

#include "base/watcher.h"

bool hub_is_model_name(const char *text);

/* Each returns the path of the model's folder or file, to free, or NULL. */

/* The copy in the cache, if it is complete. Never uses the network. */
char *hub_cached(const char *name, const char *revision);
/* Brings the cache up to date. This and the next refuse weights other than the pinned ones. */
char *hub_pull(const char *name, const char *revision, const struct watcher *watcher,
               struct error *error);
/* The copy in the cache, which is pulled if it is not complete. */
char *hub_provide(const char *name, const char *revision, const struct watcher *watcher,
                  struct error *error);

/* Adds the names of the complete models in the cache that are of a kind that mochi runs. */
void hub_list_cached(struct strings *names);
/*
 * Deletes one file, or with a plain "owner/name" all that the cache has of the repository.
 * `confirm`, unless it is NULL, first hears what would go and may refuse.
 */
typedef bool hub_confirmer(const char *doomed, struct error *error);
bool hub_remove(const char *name, hub_confirmer *confirm, struct error *error);
