/* What a PEFT adapter_config.json says of a LoRA adapter. Private to this folder. */
#pragma once

#include "base/json.h"

struct lora;

/* Refuses the kinds of adapter that are more than a low-rank change to each weight. */
struct lora *lora_load(const char *path, struct error *error);
void lora_free(struct lora *lora);

/* A module is named as in Transformers: model.layers.0.self_attn.q_proj. */
size_t lora_rank(const struct lora *lora, const char *module);
float lora_scale(const struct lora *lora, const char *module);
/* True only where the config leaves no doubt that the module was adapted. */
bool lora_promises(const struct lora *lora, const char *module);
/* The model that it was trained on, or NULL. */
const char *lora_base(const struct lora *lora);
