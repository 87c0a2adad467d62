/* What a pet did with its tools in one turn, with all that it takes to undo it. */
#pragma once

#include "pet/facts.h"
#include "pet/life.h"

struct deed {
    char *call; /* as the model wrote it, valid or not */
    char *result;
    bool refused; /* it was not valid, or not allowed, and never ran */
    bool lived;   /* whether the next two are set */
    struct life before, after;
    struct facts added, removed;
};

struct deeds {
    struct deed *items;
    size_t count;
};

void deeds_free(struct deeds *deeds);
/* A turn's deeds only ever grow, so of two lists it keeps the longer and frees the other. */
void deeds_catch_up(struct deeds *known, struct deeds *stored);

/* The database and exports share this form. */
cJSON *deeds_write(const struct deeds *deeds);
/* NULL is an empty list. Free the deeds in any case. */
bool deeds_read(struct deeds *deeds, const cJSON *list, struct error *error);
