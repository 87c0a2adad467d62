/* Finds a model's weights among the tensors of its file. */
#pragma once

#include "engine/model.h"

enum family { FAMILY_MOCHIVA, FAMILY_LLAMA };

enum family weights_family(const struct tensors *tensors);
/* Needs the model's shape and tensors. If `tied`, the embedding may serve as the head. */
bool weights_bind(struct model *model, enum family family, bool tied, const struct watcher *watcher,
                  struct error *error);
