/* What the routes share. Their texts are part of the protocols, and so are never translated. */
#pragma once

#include "pet/persona.h"
#include "serve/jobs.h"

/* A persona, with its examples as a request wants them. */
struct voice {
    struct persona *persona;
    struct exchange *examples;
};

/* The five, then the one that the server was started with, then the style of unknown names. */
enum { VOICE_OWN = SHIPPED_PERSONAS, VOICE_UNKNOWN, VOICE_COUNT };

struct service {
    const char *name, *api_key;
    const struct model *model;
    struct jobs *jobs;
    struct voice voices[VOICE_COUNT];
    struct mood mood;
    bool in_character; /* a chat model plays the persona even when a request names none */
    time_t started;
    _Atomic uint64_t next_seed;
    atomic_bool draining;
};

/* The httpd's handler; its context is the service. */
void routes_handle(void *context, struct call *call);

typedef void route(struct service *service, struct call *call);
route space_generate, space_generate_full, space_health, space_info;
route handler_infer;
route openai_chat, openai_models;

/* The body as a JSON object, to free; or NULL once the call has its 400. */
cJSON *read_object(struct call *call);
/* Takes over the JSON. */
void answer_json(struct call *call, unsigned status, cJSON *json);
/* An error in the shape that the path's protocol has for one. */
void refuse(struct call *call, unsigned status, const char *message);
cJSON *openai_error(unsigned status, const char *message);

/* Writes a stream's events: `result` is NULL until the last time, and `text` may be empty. */
typedef void event_writer(struct buf *out, const char *text, const struct result *result,
                          void *state);
/* Streams the job as server-sent events. Takes over the job, and `state`, which free() releases. */
void answer_stream(struct call *call, struct job *job, event_writer *write, void *state);
