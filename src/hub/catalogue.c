#include "hub/catalogue.h"

#include "base/file.h"
#include "base/i18n.h"
#include "base/keyvalue.h"
#include "base/paths.h"
#include "base/text.h"

#include <stdlib.h>

/* NULL unless the key takes text. */
static char **text_field(struct suggestion *entry, const char *key)
{
    return same(key, "about")       ? &entry->about
           : same(key, "tokenizer") ? &entry->tokenizer
           : same(key, "base")      ? &entry->base
           : same(key, "revision")  ? &entry->revision
           : same(key, "sha256")    ? &entry->sha256
           : same(key, "adapter")   ? &entry->adapter
                                    : NULL;
}

static bool read_line(void *context, const char *key, const char *value, struct error *error)
{
    struct catalogue *catalogue = context;
    if (same(key, "model")) {
        *PUSH(catalogue->items, catalogue->count) =
            (struct suggestion){xstrdup(value), xstrdup("")};
        return true;
    }
    if (!catalogue->count)
        return fail(error, _("an entry must start with \"model\""));
    struct suggestion *entry = &catalogue->items[catalogue->count - 1];
    double megabytes;
    char **text = text_field(entry, key);
    if (text)
        set_string(text, value);
    else if ((same(key, "size") || same(key, "memory")) && parse_number(value, &megabytes))
        *(same(key, "size") ? &entry->size : &entry->memory) = (int64_t)(megabytes * 1e6);
    else if (!same(key, "tried") || !parse_switch(value, &entry->tried))
        return fail(error, _("\"%s\" cannot be \"%s\""), key, value);
    return true;
}

struct catalogue catalogue_load(const struct watcher *watcher)
{
    struct catalogue catalogue = {0};
    struct error error;
    char *path = shipped_path("models.catalogue");
    char *text = file_read_text(path, KEYVALUE_FILE_LIMIT, &error);
    if (text)
        keyvalue_parse(text, path, &(struct keyvalue_format){read_line}, &catalogue, watcher);
    else
        watcher_notice(watcher, "%s", error.message);
    free(text);
    free(path);
    return catalogue;
}

void suggestion_free(struct suggestion *entry)
{
    free(entry->name);
    free(entry->about);
    free(entry->tokenizer);
    free(entry->base);
    free(entry->revision);
    free(entry->sha256);
    free(entry->adapter);
    *entry = (struct suggestion){0};
}

void catalogue_free(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++)
        suggestion_free(&catalogue->items[i]);
    free(catalogue->items);
}

struct suggestion catalogue_find(const char *name)
{
    struct catalogue catalogue = catalogue_load(&(struct watcher){0});
    struct suggestion found = {0};
    for (size_t i = 0; i < catalogue.count && !found.name; i++) {
        if (same(catalogue.items[i].name, name)) {
            found = catalogue.items[i];
            catalogue.items[i] = (struct suggestion){0};
        }
    }
    catalogue_free(&catalogue);
    return found;
}

void catalogue_list_tuned(struct strings *names)
{
    struct catalogue catalogue = catalogue_load(&(struct watcher){0});
    for (size_t i = 0; i < catalogue.count; i++)
        if (catalogue.items[i].base)
            strings_add(names, xstrdup(catalogue.items[i].name));
    catalogue_free(&catalogue);
}
