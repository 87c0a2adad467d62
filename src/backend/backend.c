#include "backend/backend.h"

#include "backend/client.h"
#include "backend/local.h"
#include "base/i18n.h"
#include "hub/hub.h"

#include <stdlib.h>

const char *const quantize_names[] = {"none", "q8_0", NULL};
const char *const finish_names[] = {"stop", "length", "cancelled", "error"};
const char *const api_names[] = {"mochiva", "openai", "endpoint", NULL};

const char *backend_spec_name(const struct backend_spec *spec)
{
    return spec->remote ? spec->remote : spec->model ? spec->model : BUILTIN_MODEL;
}

bool backend_spec_needs_download(const struct backend_spec *spec)
{
    if (spec->remote || !spec->model || !local_is_on_hub(spec->model))
        return false;
    char *cached = hub_cached(spec->model, spec->revision);
    bool missing = !cached;
    free(cached);
    return missing;
}

#define STRINGS_OF(spec)                                                                           \
    {                                                                                              \
        &(spec)->model, &(spec)->revision, &(spec)->remote, &(spec)->api_key, &(spec)->tokenizer,  \
            &(spec)->chat_format, &(spec)->address, &(spec)->api, &(spec)->remote_model,           \
            &(spec)->adapter, &(spec)->quantize                                                    \
    }

struct backend_spec backend_spec_copy(const struct backend_spec *spec)
{
    struct backend_spec copy = *spec;
    const char **strings[] = STRINGS_OF(&copy);
    for (size_t i = 0; i < COUNT(strings); i++)
        *strings[i] = *strings[i] ? xstrdup(*strings[i]) : NULL;
    return copy;
}

void backend_spec_free(struct backend_spec *copy)
{
    const char **strings[] = STRINGS_OF(copy);
    for (size_t i = 0; i < COUNT(strings); i++)
        free((void *)*strings[i]);
    *copy = (struct backend_spec){0};
}

struct backend *backend_open(const struct backend_spec *spec, const struct watcher *watcher,
                             struct error *error)
{
    struct backend *backend =
        spec->remote ? client_open(spec, error) : local_open(spec, watcher, error);
    if (backend)
        backend->name = xstrdup(backend_spec_name(spec));
    return backend;
}

void backend_close(struct backend *backend)
{
    if (!backend)
        return;
    free(backend->name);
    backend->ops->close(backend);
}

bool backend_generate(struct backend *backend, const struct request *request,
                      const struct watcher *watcher, struct outcome *outcome, struct error *error)
{
    *outcome = (struct outcome){.finish = FINISH_STOP};
    double start = steady_seconds();
    bool ok = backend->ops->generate(backend, request, watcher, outcome, error);
    outcome->seconds = steady_seconds() - start - outcome->prompt_seconds;
    if (!ok)
        outcome->finish = error->kind == ERROR_CANCELLED ? FINISH_CANCELLED : FINISH_ERROR;
    return ok;
}

char *backend_show_prompt(struct backend *backend, const struct request *request,
                          const struct watcher *watcher, struct error *error)
{
    return backend->ops->show_prompt(backend, request, watcher, error);
}

void backend_prepare(struct backend *backend, const struct request *request,
                     const struct watcher *watcher)
{
    if (backend->ops->prepare)
        backend->ops->prepare(backend, request, watcher);
}

bool backend_next_words(struct backend *backend, const struct request *request,
                        const struct watcher *watcher, struct words *words, struct error *error)
{
    *words = (struct words){0};
    if (!backend->ops->next_words)
        return fail(error, _("%s is a server, which keeps its scores to itself"), backend->name);
    return backend->ops->next_words(backend, request, watcher, words, error);
}
