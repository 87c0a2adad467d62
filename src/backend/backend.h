/* A source of replies, local or remote. For one thread at a time. */
#pragma once

#include "base/watcher.h"
#include "engine/request.h"

#define BUILTIN_MODEL "builtin"
#define BUILTIN_FOLDER "model" /* among the shipped files */

/* Any string may be NULL. `remote` wins over `model`; with neither, it is the built-in model. */
struct backend_spec {
    const char *model, *revision;
    const char *remote, *api_key;
    int context, threads;                /* zero for the default */
    double timeout;                      /* likewise */
    const char *tokenizer, *chat_format; /* in place of the model's own */
};

enum finish { FINISH_STOP, FINISH_LENGTH, FINISH_CANCELLED, FINISH_ERROR };
extern const char *const finish_names[FINISH_ERROR + 1];

struct outcome {
    enum finish finish;
    size_t prompt_tokens, tokens;
    size_t dropped_turns;
    double prompt_seconds, seconds;
};

struct abilities {
    bool remote;
    bool history;      /* sees earlier turns */
    bool custom_style; /* can follow a persona other than the five */
    size_t context;    /* zero if unknown */
};

struct backend {
    const struct backend_ops *ops;
    char *name;
    struct abilities abilities;
};

struct backend_ops {
    bool (*generate)(struct backend *, const struct request *, const struct watcher *,
                     struct outcome *, struct error *);
    char *(*show_prompt)(struct backend *, const struct request *, const struct watcher *,
                         struct error *);
    void (*close)(struct backend *);
};

/* Downloads the model first if it names a repository that is not in the cache. */
struct backend *backend_open(const struct backend_spec *spec, const struct watcher *watcher,
                             struct error *error);
void backend_close(struct backend *backend);

/* The name that the opened back end will have. */
const char *backend_spec_name(const struct backend_spec *spec);
/* Whether opening it would start a download. */
bool backend_spec_needs_download(const struct backend_spec *spec);
/* A copy that owns its strings. */
struct backend_spec backend_spec_copy(const struct backend_spec *spec);
void backend_spec_free(struct backend_spec *copy);

/* Streams a reply to the watcher. The outcome is filled in after a failure too. */
bool backend_generate(struct backend *backend, const struct request *request,
                      const struct watcher *watcher, struct outcome *outcome, struct error *error);
/* The exact text that the model would get, without BOS. */
char *backend_show_prompt(struct backend *backend, const struct request *request,
                          const struct watcher *watcher, struct error *error);

struct backend *local_open(const struct backend_spec *spec, const struct watcher *watcher,
                           struct error *error);
struct backend *space_open(const struct backend_spec *spec, struct error *error);
