/* Replies from a Mochiva Space's /generate route. */
#include "backend/remote.h"
#include "base/i18n.h"
#include "base/json.h"
#include "base/stops.h"
#include "base/text.h"
#include "engine/prompt.h"
#include "net/sse.h"

#include <stdlib.h>

enum { REPLY_LIMIT = 1 << 20 };

struct space {
    struct backend backend;
    struct remote remote;
};

struct stream {
    struct sse sse;
    struct stop_filter filter;
    const struct watcher *watcher;
    struct outcome *outcome;
    struct error *error;
    double started;
    size_t length;
    bool done, failed;
};

/* A value outside the Space's range goes as its nearest equivalent. */
static char *request_body(const struct request *request)
{
    const struct sampling *sampling = &request->sampling;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "prompt", request->message);
    cJSON_AddStringToObject(body, "persona", request->persona);
    for (int stat = 0; stat < STAT_COUNT; stat++)
        cJSON_AddNumberToObject(body, stat_names[stat], request->mood.stats[stat]);
    cJSON_AddStringToObject(body, "time_of_day", request->mood.time_of_day);
    cJSON_AddStringToObject(body, "user_tone", request->mood.tone);
    cJSON_AddNumberToObject(body, "max_new_tokens", CLAMP(sampling->max_tokens, 1, 1024));
    cJSON_AddNumberToObject(body, "temperature", CLAMP(sampling->temperature, 0.01, 2));
    cJSON_AddNumberToObject(body, "top_p", sampling->top_p);
    cJSON_AddNumberToObject(body, "top_k",
                            sampling->temperature < 1e-4 ? 1 : MIN(sampling->top_k, 500));
    cJSON_AddNumberToObject(body, "repetition_penalty", CLAMP(sampling->repetition_penalty, 1, 3));
    char *text = json_print(body, false);
    cJSON_Delete(body);
    return text;
}

static void take_token(struct stream *stream, const char *token)
{
    if (*token && stream->outcome->tokens++ == 0)
        stream->outcome->prompt_seconds = steady_seconds() - stream->started;
    stream->length += strlen(token);
    struct buf shown = {0};
    stop_filter_feed(&stream->filter, token, &shown);
    if (stream->done)
        stop_filter_end(&stream->filter, &shown);
    watcher_text(stream->watcher, buf_text(&shown));
    buf_free(&shown);
    stream->done |= stream->filter.stopped;
}

static bool take_event(void *context, const char *type, const char *data, size_t length)
{
    struct stream *stream = context;
    cJSON *event = json_parse(data, length, stream->error);
    const char *problem = json_string(event, "error", same(type, "error") ? data : NULL);
    bool is_message = !*type || same(type, "message");
    if (problem)
        stream->failed = !fail(stream->error, _("the server failed: %s"), problem);
    else if (is_message && !cJSON_IsObject(event))
        stream->failed = !fail(stream->error, _("the server's reply is not a mochi stream"));
    else if (stream->length > REPLY_LIMIT)
        stream->failed = !fail(stream->error, _("the server's reply does not end"));
    if (!stream->failed) {
        stream->done = json_bool(event, "done", false);
        take_token(stream, json_string(event, "token", ""));
    }
    cJSON_Delete(event);
    return !stream->failed && !stream->done;
}

static bool take_bytes(void *context, const char *bytes, size_t length)
{
    return sse_feed(&((struct stream *)context)->sse, bytes, length);
}

static bool refuse_raw(const struct request *request, struct error *error)
{
    return !request->raw || fail_as(error, ERROR_USAGE, _("a Space cannot continue raw text"));
}

static bool generate(struct backend *backend, const struct request *request,
                     const struct watcher *watcher, struct outcome *outcome, struct error *error)
{
    struct space *space = (struct space *)backend;
    if (!refuse_raw(request, error))
        return false;
    struct stream stream = {.sse = {take_event, .context = &stream},
                            .filter = {mochiva_stops, .dropped = MOCHIVA_REPLY_TAG},
                            .watcher = watcher,
                            .outcome = outcome,
                            .error = error,
                            .started = steady_seconds()};
    char *body = request_body(request);
    bool ok = remote_post(&space->remote, "/generate", body, take_bytes, &stream, watcher, error);
    if (ok && !stream.done && !stream.failed)
        fail(error, stream.sse.too_long
                        ? _("the server's reply does not end")
                        : _("the reply is incomplete: the server hung up before its end"));
    free(body);
    buf_free(&stream.filter.held);
    sse_free(&stream.sse);
    return ok && stream.done;
}

static char *show_prompt(struct backend *backend, const struct request *request,
                         const struct watcher *watcher, struct error *error)
{
    (void)backend;
    (void)watcher;
    return refuse_raw(request, error) ? prompt_for_space(request) : NULL;
}

static void close_space(struct backend *backend)
{
    remote_free(&((struct space *)backend)->remote);
    free(backend);
}

struct backend *space_open(const struct backend_spec *spec, struct error *error)
{
    static const struct backend_ops ops = {generate, show_prompt, close_space};
    struct space *space = xcalloc(1, sizeof *space);
    space->backend = (struct backend){&ops, .abilities = {.remote = true}};
    if (remote_init(&space->remote, spec, error))
        return &space->backend;
    close_space(&space->backend);
    return NULL;
}
