/* The fields of a stored pet's JSON. A reader that fails names the key. */
#pragma once

#include "base/json.h"
#include "pet/life.h"

bool stored_wrong(const char *key, struct error *error);
bool stored_text(const cJSON *json, const char *key, char **text, struct error *error);
bool stored_whole(const cJSON *json, const char *key, int64_t *value, struct error *error);
/* A number from `low` to 1. */
bool stored_share(const cJSON *json, const char *key, double low, double *value,
                  struct error *error);

void stats_write(cJSON *object, const double stats[STAT_COUNT]);
cJSON *life_write(const struct life *life);
bool life_read(struct life *life, const cJSON *json, struct error *error);
