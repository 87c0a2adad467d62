/* The forward pass, with its threads and working memory. For one thread at a time. */
#pragma once

#include "engine/cache.h"

enum { BATCH = MOST_INPUTS };

/* One token of a conversation. Its cache, or an earlier row, has every position before its own. */
struct row {
    const struct cache *cache;
    size_t position;
    int32_t token;
    float *scores; /* where those of the next token go, or NULL if they are not wanted */
};

struct pass;

/* Zero `threads` suits the machine. */
struct pass *pass_new(const struct model *model, int threads);
void pass_free(struct pass *pass);
/* Takes 1 to BATCH rows, of any conversations. No row changes a bit of another conversation's. */
void forward(struct pass *pass, const struct row *rows, size_t count);
