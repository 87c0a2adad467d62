/* What a pet knows about its user. */
#pragma once

#include "base/json.h"

enum { TOPIC_LIMIT = 48, VALUE_LIMIT = 200 }; /* in characters */
enum { FACTS_LIMIT = 1000 };                  /* for one pet */

struct fact {
    char *topic, *value;
    int64_t at; /* Unix time, moved on where needed to keep the facts in order */
};

struct facts {
    struct fact *items;
    size_t count;
};

/* Adds a copy, with its white space evened out. */
struct fact *facts_add(struct facts *facts, const char *topic, const char *value, int64_t at);
void facts_free(struct facts *facts);
/* Whether a pet can keep such a fact. */
bool fact_check(const char *topic, const char *value, struct error *error);

/* Adds a list to the object, unless there are no facts. */
void facts_write(cJSON *object, const char *key, const struct facts *facts);
bool facts_read(struct facts *facts, const cJSON *object, const char *key, struct error *error);
