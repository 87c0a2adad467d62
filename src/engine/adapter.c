#include "engine/adapter.h"

#include "base/i18n.h"

#include <stdlib.h>

static bool read_tuning(struct model *model, const char *path, struct error *error)
{
    cJSON *json = json_load(path, error);
    if (!json)
        return false;
    const cJSON *personas = json_get(json, "personas"), *item;
    model->tuned = cJSON_IsArray(personas);
    cJSON_ArrayForEach (item, personas) {
        model->tuned &= cJSON_IsString(item);
        if (model->tuned)
            strings_add(&model->tuned_personas, xstrdup(item->valuestring));
    }
    cJSON_Delete(json);
    return model->tuned || fail(error, _("%s: \"personas\" must be a list of names"), path);
}

bool loader_open_adapter(struct loader *loader)
{
    if (!loader->spec->adapter)
        return true;
    char *path = xprintf("%s/%s", loader->spec->adapter, TUNING_FILE);
    bool ok = !file_exists(path) || read_tuning(loader->model, path, loader->error);
    free(path);
    return ok;
}

bool adapter_merge(struct adapter *adapter, const char *name, struct tensor *tensor,
                   struct error *error)
{
    (void)name, (void)tensor, (void)error;
    return !adapter;
}

bool adapter_check_merged(const struct adapter *adapter, struct error *error)
{
    (void)error;
    return !adapter;
}

void adapter_free(struct adapter *adapter)
{
    free(adapter);
}
