/* A LoRA adapter as PEFT saves it, merged into a model's tensors while they are loaded. */
#pragma once

#include "engine/loader.h"

/* After the config: sets loader->adapter, if the spec names one. */
bool loader_open_adapter(struct loader *loader);
/*
 * If the adapter changes the tensor that Transformers calls `name`, the tensor now holds the
 * merged values, which it owns as `inflated`; its type may have changed. `adapter` may be NULL.
 */
bool adapter_merge(struct adapter *adapter, const char *name, struct tensor *tensor,
                   struct error *error);
/* After the weights: fails if a part of the adapter found no place in the model. */
bool adapter_check_merged(const struct adapter *adapter, struct error *error);
void adapter_free(struct adapter *adapter);
