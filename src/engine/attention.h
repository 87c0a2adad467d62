/* Attention, shared out among threads. */
#pragma once

#include "engine/forward.h"
#include "engine/products.h"

/* Room for the results of spans that wait to be joined. Zero-initialise it. */
struct partials {
    size_t capacity; /* in queries */
    float *mixed;
    struct softmax *softmaxes;
};

void partials_free(struct partials *partials);

struct attention {
    const struct multiplier *multiplier;
    struct partials *partials;
    const struct shape *shape;
    size_t layer;
    const struct row *rows;
    size_t count;
    const float *queries; /* [row][head][head width], as is the result */
    float *out;
};

/* Each row sees its cache up to its own position, whose keys and values must be there. */
void attend(struct attention attention);
