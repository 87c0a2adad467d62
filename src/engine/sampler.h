/* Picks the next token: repetition penalty, temperature, top-k, then top-p, as the Space does. */
#pragma once

#include "engine/request.h"
#include "token/tokenizer.h"

struct sampler;

struct sampler *sampler_new(const struct sampling *settings, size_t vocabulary);
void sampler_free(struct sampler *sampler);

/* Each penalises every token of `context`, changing the logits, none of which may be NaN. */
int32_t sampler_pick(struct sampler *sampler, float *logits, const struct ids *context);

struct candidate {
    float score;
    int32_t id;
};

/* Counts the best `k` and any that tie with the last. They last until the next call, best first. */
size_t sampler_rank(struct sampler *sampler, float *logits, const struct ids *context, size_t k,
                    const struct candidate **best);
