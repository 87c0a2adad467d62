#include "backend/local.h"

#include "base/i18n.h"
#include "base/paths.h"
#include "base/text.h"
#include "engine/beams.h"
#include "engine/calling.h"
#include "engine/constraint.h"
#include "engine/prompt.h"
#include "engine/ranking.h"
#include "engine/sampler.h"
#include "engine/speech.h"
#include "hub/catalogue.h"
#include "hub/hub.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_CONTEXT = 4096 };
#define SMALL_MODEL_WEIGHTS 1e9

struct local {
    struct backend backend;
    const struct model *model;
    struct model *owned; /* the same, unless it is borrowed */
    struct session *session;
    struct lexicon *lexicon; /* made for the first schema */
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
    if (characters && request->stage != STAGE_CALL) /* the answer will tell */
        watcher_notice(watcher,
                       _("the message is too long for a context of %zu tokens, so its first %zu "
                         "characters were cut"),
                       context, characters);
    return true;
}

/* A reply under way. */
struct reply {
    const struct local *local;
    const struct request *request;
    struct ids *tokens; /* the prompt's, then its own */
    size_t room;
    struct sampler *sampler;
    struct ids planned; /* by a beam search, which has the whole reply before it shows any */
    struct constraint *constraint;
    struct sampling sampling; /* the constraint's copy */
};

static bool constrain(struct local *local, struct reply *reply, struct error *error)
{
    if (reply->request->sampling.beams > 1)
        return fail_as(error, ERROR_USAGE, _("a beam search cannot follow a schema"));
    if (!local->lexicon)
        local->lexicon = lexicon_new(local->model);
    reply->sampling = reply->request->sampling;
    reply->constraint =
        constraint_new(local->model, local->lexicon, reply->request->schema, reply->room, error);
    return reply->constraint != NULL;
}

/*
 * The repetition penalty scales scores. A chat model's lie far above zero, where the default
 * penalty forbids the very words of the message that our adapters have learnt to pick up.
 */
static void lower_scores(float *logits, size_t count)
{
    const float best_after = 4;
    float best = -INFINITY;
    for (size_t id = 0; id < count; id++)
        best = MAX(best, logits[id]);
    for (size_t id = 0; id < count; id++)
        logits[id] += best_after - best;
}

static int32_t next_token(struct reply *reply, size_t index, const struct watcher *watcher,
                          struct error *error)
{
    const struct local *local = reply->local;
    if (reply->request->sampling.beams <= 1) {
        float *logits = session_sync(local->session, reply->tokens, watcher, error);
        if (logits && reply->constraint)
            return constraint_pick(reply->constraint, &reply->sampling, logits, reply->tokens);
        if (logits)
            mask_answer(local->model, reply->request, index == 0, logits);
        if (logits && local->model->tuned)
            lower_scores(logits, local->model->shape.vocabulary);
        return logits ? sampler_pick(reply->sampler, logits, reply->tokens) : NO_TOKEN;
    }
    if (!reply->planned.items &&
        !beams_search(local->model, local->session, reply->request, reply->tokens, reply->room,
                      &reply->planned, watcher, error))
        return NO_TOKEN;
    return reply->planned.items[index];
}

static bool continue_tokens(struct local *local, const struct request *request, struct ids *tokens,
                            const struct watcher *watcher, struct outcome *outcome,
                            struct error *error)
{
    const struct model *model = local->model;
    struct reply reply = {local, request, tokens, (size_t)request->sampling.max_tokens,
                          sampler_new(&request->sampling, model->shape.vocabulary)};
    if (!model->slides)
        reply.room = MIN(reply.room, local->backend.abilities.context + 1 - tokens->count);
    struct speech speech = speech_start(model, request, watcher);
    int32_t call_end = request->stage == STAGE_CALL
                           ? tokenizer_id(model->tokenizer, CALL_END_TAG, NO_TOKEN)
                           : NO_TOKEN;
    double start = steady_seconds();
    bool ok = !request->schema || constrain(local, &reply, error), speaking = ok;
    while (speaking && outcome->tokens < reply.room) {
        int32_t token = next_token(&reply, outcome->tokens, watcher, error);
        if (outcome->tokens == 0 && !reply.planned.count)
            outcome->prompt_seconds = steady_seconds() - start;
        ok = token != NO_TOKEN;
        speaking = ok && !speech_is_stop(model, token) && token != call_end;
        if (speaking) {
            ids_add(tokens, token);
            outcome->tokens++;
            speaking = reply.constraint ? constraint_add(reply.constraint, token, watcher)
                                        : speech_add(&speech, token);
        }
    }
    if (speaking)
        outcome->finish = FINISH_LENGTH;
    speech_end(&speech, !ok);
    sampler_free(reply.sampler);
    ids_free(&reply.planned);
    constraint_free(reply.constraint);
    return ok;
}

/* A model that knows the tools first chooses whether to call one at all. */
static bool call_natively(struct local *local, const struct request *request, struct ids *tokens,
                          const struct watcher *watcher, struct outcome *outcome,
                          struct error *error)
{
    const struct model *model = local->model;
    const float *logits = session_sync(local->session, tokens, watcher, error);
    if (!logits || !prefers_call(model, logits))
        return logits != NULL;
    if (calls_with_tags(model))
        ids_add(tokens, tokenizer_id(model->tokenizer, CALL_TAG, NO_TOKEN));
    return continue_tokens(local, request, tokens, watcher, outcome, error);
}

static bool generate(struct backend *backend, const struct request *request,
                     const struct watcher *watcher, struct outcome *outcome, struct error *error)
{
    struct local *local = (struct local *)backend;
    struct prompt prompt;
    bool ok = build_prompt(local, request, &prompt, watcher, error);
    if (ok) {
        outcome->prompt_tokens = prompt.tokens.count;
        outcome->dropped_turns = prompt.dropped_turns;
        ok = request->stage == STAGE_CALL && calls_natively(local->model)
                 ? call_natively(local, request, &prompt.tokens, watcher, outcome, error)
                 : continue_tokens(local, request, &prompt.tokens, watcher, outcome, error);
    } else if (error->kind == ERROR_UNFIT) {
        ok = request->step_count >
             0; /* the steps have filled the context, so it is time to answer */
        if (!ok)
            backend->abilities.tools = TOOLS_NO_ROOM;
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

static void list_words(const struct model *model, float *logits, bool continuing,
                       struct words *words)
{
    size_t vocabulary = model->shape.vocabulary, count;
    double highest = -INFINITY, total = 0;
    for (size_t id = 0; id < vocabulary; id++)
        highest = MAX(highest, logits[id]);
    for (size_t id = 0; id < vocabulary; id++)
        total += exp(logits[id] - highest);
    /* Some spares, since part of a character cannot be offered. */
    struct candidate *best = rank_ordinary(model, logits, 4 * WORD_CHOICES, &count);
    for (size_t i = 0; i < count && words->texts.count < WORD_CHOICES; i++) {
        char *text = detokenize((struct detokenizer){model->tokenizer, continuing}, &best[i].id, 1);
        if (!*text || strstr(text, UTF8_REPLACEMENT) || speech_is_stop(model, best[i].id)) {
            free(text);
            continue;
        }
        words->chances[words->texts.count] = exp(best[i].score - highest) / total;
        strings_add(&words->texts, text);
    }
    free(best);
}

static bool next_words(struct backend *backend, const struct request *request,
                       const struct watcher *watcher, struct words *words, struct error *error)
{
    struct local *local = (struct local *)backend;
    struct prompt prompt;
    float *logits = prompt_build(&prompt, local->model, request, backend->abilities.context, error)
                        ? session_sync(local->session, &prompt.tokens, watcher, error)
                        : NULL;
    if (logits)
        list_words(local->model, logits, request->begun && *request->begun, words);
    prompt_free(&prompt);
    return logits != NULL;
}

static void close_local(struct backend *backend)
{
    struct local *local = (struct local *)backend;
    session_free(local->session);
    lexicon_free(local->lexicon);
    model_free(local->owned);
    free(local);
}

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
    return MIN(spec->context ? (size_t)spec->context : DEFAULT_CONTEXT, model->shape.positions);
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

struct backend *local_borrow(const struct model *model, const struct backend_spec *spec,
                             struct error *error)
{
    static const struct backend_ops ops = {generate, show_prompt, close_local, next_words};
    size_t context = local_context(model, spec);
    struct local *local = xcalloc(1, sizeof *local);
    local->backend.ops = &ops;
    local->backend.abilities = local_abilities(model);
    local->backend.abilities.context = context;
    local->model = model;
    local->session = session_new(model, context, spec->threads, error);
    if (local->session)
        return &local->backend;
    close_local(&local->backend);
    return NULL;
}

struct backend *local_open(const struct backend_spec *spec, const struct watcher *watcher,
                           struct error *error)
{
    struct model *model = local_load(spec, watcher, error);
    struct backend *backend = model ? local_borrow(model, spec, error) : NULL;
    if (backend)
        ((struct local *)backend)->owned = model;
    else
        model_free(model);
    return backend;
}
