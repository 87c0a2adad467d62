/* The likeliest next tokens, for those who choose among them themselves. */
#pragma once

#include "engine/model.h"
#include "engine/sampler.h"

/* Whether the token is text, and not a tag. */
bool is_ordinary(const struct tokenizer *tokenizer, int32_t id);

/*
 * The best tokens that are text, `most` of them if there are so many, best first and by id among
 * equals. Changes the logits. The caller frees the array.
 */
struct candidate *rank_ordinary(const struct model *model, float *logits, size_t most,
                                size_t *count);
