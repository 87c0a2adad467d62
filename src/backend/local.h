/* Replies from a model in this process. */
#pragma once

#include "backend/backend.h"
#include "backend/batch.h"

struct backend *local_open(const struct backend_spec *spec, const struct watcher *watcher,
                           struct error *error);

/* Its two halves, for those who share one model among threads. Loading may download. */
struct model *local_load(const struct backend_spec *spec, const struct watcher *watcher,
                         struct error *error);
/* The model must outlive the back end, and so must the batch, which may be NULL. */
struct backend *local_borrow(const struct model *model, const struct backend_spec *spec,
                             struct batch *batch, struct error *error);
/* Whether the name stands for a model on the hub, and not for a path. */
bool local_is_on_hub(const char *name);
size_t local_context(const struct model *model, const struct backend_spec *spec);
/* All but the context. */
struct abilities local_abilities(const struct model *model);
