/* Picks the next token: repetition penalty, temperature, top-k, then top-p, as the Space does. */
#pragma once

#include "engine/request.h"
#include "token/tokenizer.h"

struct sampler;

struct sampler *sampler_new(const struct sampling *settings, size_t vocabulary);
void sampler_free(struct sampler *sampler);

/* Penalises every token of `context`. Changes the logits. Returns -1 if one is not a number. */
int32_t sampler_pick(struct sampler *sampler, float *logits, const struct ids *context);
