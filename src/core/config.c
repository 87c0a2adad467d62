/* Options from the environment and the config file. */
#include "base/file.h"
#include "base/i18n.h"
#include "base/keyvalue.h"
#include "base/paths.h"
#include "base/text.h"
#include "core/keymap.h"
#include "core/options.h"

#include <stdlib.h>
#include <string.h>

#define KEY_PREFIX "key."

static bool read_setting(void *context, const char *key, const char *value, struct error *error)
{
    struct options *options = context;
    key += strspn(key, "-");
    if (starts_with(key, KEY_PREFIX)) {
        key += strlen(KEY_PREFIX);
        if (!keymap_bind(&(struct keymap){0}, key, value, error))
            return false;
        strings_add(&options->bindings, xstrdup(key));
        strings_add(&options->bindings, xstrdup(value));
        return true;
    }
    bool negated = starts_with(key, "no-"), on;
    const struct option_row *row = option_find(key + (negated ? strlen("no-") : 0));
    if (!row || !(row->groups & SETTING_GROUPS) || (negated && row->type != OPTION_SWITCH)) {
        fail(error, _("there is no setting \"%s\""), key);
        option_suggest(key, error);
        return false;
    }
    if (negated && parse_switch(value, &on))
        value = on ? "no" : "yes";
    return option_set(options, row, value, FROM_CONFIG, error);
}

static bool read_config(struct options *options, const struct watcher *watcher, struct error *error)
{
    char *path = options->config ? expand_home(options->config) : config_path("mochi.conf");
    char *text = file_read_text(path, KEYVALUE_FILE_LIMIT, error);
    bool ok = text || !options->config;
    if (text)
        keyvalue_parse(text, path, &(struct keyvalue_format){read_setting, true}, options, watcher);
    else if (ok && file_exists(path))
        watcher_notice(watcher, "%s", error->message);
    free(text);
    free(path);
    return ok;
}

bool options_load(struct options *options, const struct watcher *watcher, struct error *error)
{
    for (size_t i = 0; i < option_count; i++) {
        const struct option_row *row = &option_table[i];
        const char *value = row->variable ? env_value(row->variable) : NULL;
        if (value && options->sources[i] < FROM_ENVIRONMENT &&
            !option_set(options, row, value, FROM_ENVIRONMENT, error))
            return fail_in(error, row->variable);
    }
    if (!read_config(options, watcher, error))
        return false;
    /* What belongs to one model or server is not carried over to another from a stronger source. */
    struct backend_spec *spec = &options->backend;
    enum source model = option_source(options, &spec->model),
                remote = option_source(options, &spec->remote);
    if (model > remote)
        spec->remote = NULL;
    if (remote > model)
        spec->model = NULL;
    const char **of_model[] = {&spec->revision, &spec->tokenizer, &spec->chat_format};
    for (size_t i = 0; i < COUNT(of_model); i++)
        if (model > FROM_CONFIG && option_source(options, of_model[i]) == FROM_CONFIG)
            *of_model[i] = NULL;
    if (remote > FROM_CONFIG && option_source(options, &spec->api_key) == FROM_CONFIG)
        spec->api_key = NULL;
    return true;
}
