/* How fast a model runs, by the method of llama-bench: random tokens, and no sampling. */
#pragma once

#include "engine/model.h"

struct timing {
    size_t prompt_tokens, generated_tokens; /* either may be zero */
    size_t depth;                           /* tokens in the cache when generation starts */
    size_t repeats;
    int threads;
    double prompt_rate, generation_rate; /* the results: median tokens a second */
};

/* Every prompt starts from an empty cache. A short run that is not timed goes first. */
bool time_model(const struct model *model, struct timing *timing, const struct watcher *watcher,
                struct error *error);

/* Sorts the values, of which there is at least one. */
double median_of(double *values, size_t count);
