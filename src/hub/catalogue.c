#include "hub/catalogue.h"

#include "base/file.h"
#include "base/i18n.h"
#include "base/keyvalue.h"
#include "base/paths.h"
#include "base/text.h"

#include <stdlib.h>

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
    if (same(key, "about") || same(key, "tokenizer"))
        set_string(same(key, "about") ? &entry->about : &entry->tokenizer, value);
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

void catalogue_free(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++) {
        free(catalogue->items[i].name);
        free(catalogue->items[i].about);
        free(catalogue->items[i].tokenizer);
    }
    free(catalogue->items);
}

char *catalogue_tokenizer(const char *name)
{
    struct catalogue catalogue = catalogue_load(&(struct watcher){0});
    char *tokenizer = NULL;
    for (size_t i = 0; i < catalogue.count; i++)
        if (same(catalogue.items[i].name, name))
            set_string(&tokenizer, catalogue.items[i].tokenizer);
    catalogue_free(&catalogue);
    return tokenizer;
}
