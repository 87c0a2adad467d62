/* Replies from a model in this process. */
#include "backend/backend.h"
#include "base/i18n.h"
#include "base/paths.h"
#include "base/stops.h"
#include "base/text.h"
#include "engine/prompt.h"
#include "engine/sampler.h"
#include "engine/session.h"
#include "hub/account.h"
#include "hub/hub.h"

#include <stdlib.h>

enum { DEFAULT_CONTEXT = 4096 };

struct local {
    struct backend backend;
    struct model *model;
    struct session *session;
};

static bool build_prompt(const struct local *local, const struct request *request,
                         struct prompt *prompt, const struct watcher *watcher, struct error *error)
{
    size_t context = local->backend.abilities.context;
    if (!prompt_build(prompt, local->model, request, context, error))
        return false;
    size_t characters = 0;
    for (size_t i = 0; i < prompt->cut_bytes; i++)
        characters += (request->message[i] & 0xC0) != 0x80;
    if (characters)
        watcher_notice(watcher,
                       _("the message is too long for a context of %zu tokens, so its first %zu "
                         "characters were cut"),
                       context, characters);
    return true;
}

static bool is_stop_token(const struct model *model, int32_t token)
{
    for (size_t i = 0; i < model->stop_tokens.count; i++)
        if (model->stop_tokens.items[i] == token)
            return true;
    return false;
}

/* The way from tokens to the watcher. */
struct speech {
    struct detokenizer detokenizer;
    struct stop_filter filter;
    struct buf decoded, shown;
};

static void speak(struct speech *speech, int32_t token, const struct watcher *watcher)
{
    if (token == NO_TOKEN)
        detokenizer_end(&speech->detokenizer, &speech->decoded);
    else
        detokenizer_feed(&speech->detokenizer, token, &speech->decoded);
    stop_filter_feed(&speech->filter, buf_text(&speech->decoded), &speech->shown);
    if (token == NO_TOKEN)
        stop_filter_end(&speech->filter, &speech->shown);
    watcher_text(watcher, buf_text(&speech->shown));
    buf_truncate(&speech->decoded, 0);
    buf_truncate(&speech->shown, 0);
}

static bool continue_tokens(struct local *local, const struct request *request, struct ids *tokens,
                            struct speech *speech, const struct watcher *watcher,
                            struct outcome *outcome, struct error *error)
{
    struct sampler *sampler = sampler_new(&request->sampling, local->model->shape.vocabulary);
    double start = steady_seconds();
    bool ok = true;
    while (!speech->filter.stopped) {
        if (outcome->tokens == (size_t)request->sampling.max_tokens ||
            tokens->count > local->backend.abilities.context) {
            outcome->finish = FINISH_LENGTH;
            break;
        }
        float *logits = session_sync(local->session, tokens, watcher, error);
        if (outcome->tokens == 0)
            outcome->prompt_seconds = steady_seconds() - start;
        int32_t token = logits ? sampler_pick(sampler, logits, tokens) : NO_TOKEN;
        if (logits && token == NO_TOKEN)
            fail(error, _("%s: the weights are damaged: they give scores that are not numbers"),
                 local->backend.name);
        ok = token != NO_TOKEN;
        if (!ok || is_stop_token(local->model, token))
            break;
        ids_add(tokens, token);
        outcome->tokens++;
        speak(speech, token, watcher);
    }
    sampler_free(sampler);
    return ok;
}

static bool generate(struct backend *backend, const struct request *request,
                     const struct watcher *watcher, struct outcome *outcome, struct error *error)
{
    struct local *local = (struct local *)backend;
    const struct model *model = local->model;
    struct prompt prompt;
    bool ok = build_prompt(local, request, &prompt, watcher, error);
    if (ok) {
        const char *const *stops = prompt_stops(model, request);
        struct speech speech = {
            .detokenizer = {model->tokenizer, .continuing = request->raw && *request->message},
            .filter = {stops, .dropped = stops == mochiva_stops ? MOCHIVA_REPLY_TAG : NULL},
        };
        outcome->prompt_tokens = prompt.tokens.count;
        outcome->dropped_turns = prompt.dropped_turns;
        ok = continue_tokens(local, request, &prompt.tokens, &speech, watcher, outcome, error);
        /* What an interrupted reply still holds back may be half a tag. */
        speak(&speech, NO_TOKEN, ok ? watcher : &(struct watcher){0});
        buf_free(&speech.decoded);
        buf_free(&speech.shown);
    }
    prompt_free(&prompt);
    return ok;
}

static char *show_prompt(struct backend *backend, const struct request *request,
                         const struct watcher *watcher, struct error *error)
{
    struct prompt prompt;
    bool ok = build_prompt((struct local *)backend, request, &prompt, watcher, error);
    char *text = ok ? xstrdup(prompt.text) : NULL;
    prompt_free(&prompt);
    return text;
}

static void close_local(struct backend *backend)
{
    struct local *local = (struct local *)backend;
    session_free(local->session);
    model_free(local->model);
    free(local);
}

static char *find_folder(const struct backend_spec *spec, const struct watcher *watcher,
                         struct error *error)
{
    const char *name = backend_spec_name(spec);
    if (same(name, BUILTIN_MODEL))
        return shipped_path("model");
    char *path = expand_home(name);
    if (is_folder(path))
        return path;
    if (file_exists(path)) {
        /* A file of a model stands for its folder. */
        char *slash = strrchr(path, '/');
        char *folder = slash ? xstrndup(path, (size_t)(slash - path)) : xstrdup(".");
        free(path);
        return folder;
    }
    free(path);
    if (hub_is_repo_id(name)) {
        char *cached = hub_cached(name, spec->revision);
        return cached ? cached : hub_pull(name, spec->revision, watcher, error);
    }
    fail_as(error, ERROR_NOT_FOUND,
            _("no model at \"%s\"; give a folder, an owner/name on the hub, or builtin"), name);
    return NULL;
}

struct backend *local_open(const struct backend_spec *spec, const struct watcher *watcher,
                           struct error *error)
{
    static const struct backend_ops ops = {generate, show_prompt, close_local};
    char *folder = find_folder(spec, watcher, error);
    struct model *model = folder ? model_load(folder, watcher, error) : NULL;
    free(folder);
    if (!model)
        return NULL;
    size_t context =
        MIN(spec->context ? (size_t)spec->context : DEFAULT_CONTEXT, model->shape.positions);
    struct local *local = xcalloc(1, sizeof *local);
    local->backend.ops = &ops;
    local->backend.abilities =
        (struct abilities){.history = model->multi_turn,
                           .custom_style = model->chat_format != CHAT_MOCHIVA,
                           .context = context};
    local->model = model;
    local->session = session_new(model, context, spec->threads, error);
    if (local->session)
        return &local->backend;
    close_local(&local->backend);
    return NULL;
}
