#include "pet/stored.h"

#include "base/i18n.h"

bool stored_wrong(const char *key, struct error *error)
{
    return fail(error, _("\"%s\" is missing or not valid"), key);
}

bool stored_text(const cJSON *json, const char *key, char **text, struct error *error)
{
    set_string(text, json_string(json, key, NULL));
    return *text || stored_wrong(key, error);
}

bool stored_whole(const cJSON *json, const char *key, int64_t *value, struct error *error)
{
    return json_integer(json_get(json, key), 0, INT64_MAX, value) || stored_wrong(key, error);
}

bool stored_share(const cJSON *json, const char *key, double low, double *value,
                  struct error *error)
{
    *value = json_number(json, key, 2);
    return (*value >= low && *value <= 1) || stored_wrong(key, error);
}

void stats_write(cJSON *object, const double stats[STAT_COUNT])
{
    for (int stat = 0; stat < STAT_COUNT; stat++)
        cJSON_AddNumberToObject(object, stat_names[stat], stats[stat]);
}

cJSON *life_write(const struct life *life)
{
    cJSON *json = cJSON_CreateObject();
    stats_write(json, life->stats);
    cJSON_AddNumberToObject(json, "at", (double)life->at);
    cJSON_AddNumberToObject(json, "bond_room", life->bond_room);
    return json;
}

bool life_read(struct life *life, const cJSON *json, struct error *error)
{
    for (int stat = 0; stat < STAT_COUNT; stat++)
        if (!stored_share(json, stat_names[stat], 0, &life->stats[stat], error))
            return false;
    return stored_whole(json, "at", &life->at, error) &&
           stored_share(json, "bond_room", 0, &life->bond_room, error);
}
