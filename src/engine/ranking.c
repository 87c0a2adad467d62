#include "engine/ranking.h"

#include "base/text.h"

#include <math.h>

/* Some vocabularies do not mark all their <|tags|> as special. */
bool is_ordinary(const struct tokenizer *tokenizer, int32_t id)
{
    const char *text = tokenizer_text(tokenizer, id);
    return text && !tokenizer_is_special(tokenizer, id) &&
           !(starts_with(text, "<|") && ends_with(text, "|>"));
}

struct candidate *rank_ordinary(const struct model *model, float *logits, size_t most,
                                size_t *count)
{
    size_t vocabulary = model->shape.vocabulary, ordinary = 0;
    for (size_t id = 0; id < vocabulary; id++) {
        if (is_ordinary(model->tokenizer, (int32_t)id))
            ordinary++;
        else
            logits[id] = -INFINITY;
    }
    *count = MIN(most, ordinary);
    struct sampler *sampler = sampler_new(&(struct sampling){.repetition_penalty = 1}, vocabulary);
    const struct candidate *best;
    sampler_rank(sampler, logits, &(struct ids){0}, MAX(*count, 1), &best);
    struct candidate *ranked = xcalloc(*count, sizeof *ranked);
    memcpy(ranked, best, *count * sizeof *ranked);
    sampler_free(sampler);
    return ranked;
}
