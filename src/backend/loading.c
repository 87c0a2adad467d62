/* From the name of a model to its weights, and what follows from them. */
#include "backend/local.h"
#include "base/i18n.h"
#include "base/paths.h"
#include "base/text.h"
#include "engine/calling.h"
#include "hub/catalogue.h"
#include "hub/hub.h"

#include <stdlib.h>

/* Our adapters are trained on short conversations. */
enum { DEFAULT_CONTEXT = 4096, TUNED_CONTEXT = 768 };
#define SMALL_MODEL_WEIGHTS 1e9

bool local_is_on_hub(const char *name)
{
    /* Something here that happens to be called "smart" wins only if it is a model. */
    bool is_path =
        file_exists(name) && (strchr(name, '/') || model_survey(name, &(struct model_summary){0}));
    return !is_path && hub_is_model_name(name);
}

/* The path of a model or a tokenizer, which is downloaded if it has to be. */
static char *locate(const char *name, const char *revision, const struct watcher *watcher,
                    struct error *error)
{
    if (local_is_on_hub(name))
        return hub_provide(name, revision, watcher, error);
    char *path = expand_home(name);
    if (file_exists(path))
        return path;
    free(path);
    fail_as(error, ERROR_NOT_FOUND,
            _("there is nothing at \"%s\"; give a path, or an owner/name on the hub"), name);
    return NULL;
}

static bool wants_quantising(const struct backend_spec *spec)
{
    return spec->quantize ? same(spec->quantize, quantize_names[QUANTIZE_Q8_0])
                          : same(spec->model, SMART_MODEL) && local_is_on_hub(spec->model);
}

struct model *local_load(const struct backend_spec *spec, const struct watcher *watcher,
                         struct error *error)
{
    const char *name = backend_spec_name(spec);
    char *path = same(name, BUILTIN_MODEL) ? shipped_path(BUILTIN_FOLDER)
                                           : locate(name, spec->revision, watcher, error);
    if (!path)
        return NULL;
    struct suggestion entry = catalogue_find(name);
    char *adapter = spec->adapter                            ? expand_home(spec->adapter)
                    : entry.adapter && local_is_on_hub(name) ? shipped_path(entry.adapter)
                                                             : NULL;
    const char *source = spec->tokenizer ? spec->tokenizer : entry.tokenizer;
    char *tokenizer = source ? locate(source, NULL, watcher, error) : NULL;
    struct model *model = NULL;
    if (tokenizer || !source)
        model = model_load(&(struct model_spec){path, tokenizer, spec->chat_format,
                                                .adapter = adapter, .threads = spec->threads,
                                                .quantise = wants_quantising(spec)},
                           watcher, error);
    free(tokenizer);
    free(adapter);
    suggestion_free(&entry);
    free(path);
    return model;
}

size_t local_context(const struct model *model, const struct backend_spec *spec)
{
    size_t usual = model->tuned ? TUNED_CONTEXT : DEFAULT_CONTEXT;
    return MIN(spec->context ? (size_t)spec->context : usual, model->shape.positions);
}

struct abilities local_abilities(const struct model *model)
{
    const struct shape *shape = &model->shape;
    double layer = (double)shape->width * (double)(4 * shape->width + 3 * shape->inner_width);
    bool mochiva = model->template.format == CHAT_MOCHIVA;
    return (struct abilities){.history = model->multi_turn,
                              .custom_style = !mochiva,
                              .tools = calls_natively(model) ? TOOLS_NATIVE
                                       : mochiva             ? TOOLS_UNTRAINED
                                                             : TOOLS_LISTED,
                              .small = (double)shape->layers * layer < SMALL_MODEL_WEIGHTS};
}
