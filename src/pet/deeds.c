#include "pet/deeds.h"

#include "engine/request.h"
#include "pet/stored.h"

#include <stdlib.h>

void deeds_free(struct deeds *deeds)
{
    for (size_t i = 0; i < deeds->count; i++) {
        free(deeds->items[i].call);
        free(deeds->items[i].result);
        facts_free(&deeds->items[i].added);
        facts_free(&deeds->items[i].removed);
    }
    free(deeds->items);
    *deeds = (struct deeds){0};
}

void deeds_catch_up(struct deeds *known, struct deeds *stored)
{
    if (stored->count > known->count) {
        struct deeds behind = *known;
        *known = *stored;
        *stored = behind;
    }
    deeds_free(stored);
}

cJSON *deeds_write(const struct deeds *deeds)
{
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < deeds->count; i++) {
        const struct deed *deed = &deeds->items[i];
        cJSON *json = cJSON_CreateObject();
        cJSON_AddStringToObject(json, "call", deed->call);
        cJSON_AddStringToObject(json, "result", deed->result);
        if (deed->refused)
            cJSON_AddTrueToObject(json, "refused");
        if (deed->lived) {
            cJSON_AddItemToObject(json, "before", life_write(&deed->before));
            cJSON_AddItemToObject(json, "after", life_write(&deed->after));
        }
        facts_write(json, "added", &deed->added);
        facts_write(json, "removed", &deed->removed);
        cJSON_AddItemToArray(list, json);
    }
    return list;
}

static bool read_deed(struct deed *deed, const cJSON *json, struct error *error)
{
    deed->refused = json_bool(json, "refused", false);
    deed->lived = json_get(json, "before") != NULL;
    return stored_text(json, "call", &deed->call, error) &&
           stored_text(json, "result", &deed->result, error) &&
           (!deed->lived || (life_read(&deed->before, json_get(json, "before"), error) &&
                             life_read(&deed->after, json_get(json, "after"), error))) &&
           facts_read(&deed->added, json, "added", error) &&
           facts_read(&deed->removed, json, "removed", error);
}

bool deeds_read(struct deeds *deeds, const cJSON *list, struct error *error)
{
    const cJSON *item;
    if (list && (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > STEP_LIMIT))
        return stored_wrong("actions", error);
    cJSON_ArrayForEach (item, list)
        if (!read_deed(PUSH(deeds->items, deeds->count), item, error))
            return false;
    return true;
}
