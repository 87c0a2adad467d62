/* A reply with tools: a few calls, each chosen greedily, and then the answer. For any back end. */
#pragma once

#include "backend/backend.h"

/* How the loop reaches the pet, which may live on another thread. */
struct hands {
    /*
     * Carries a call out or, given an objection, only notes it, and updates `stats` if they moved.
     * Returns the result, to free, or NULL if the reply is no longer wanted.
     */
    char *(*use)(void *context, const char *call, const char *objection, double stats[STAT_COUNT]);
    void *context;
};

/*
 * Streams the answer to the watcher. Only a request at STAGE_CALL makes calls. The outcome is the
 * answer's, and is filled in after a failure too.
 */
bool loop_reply(struct backend *backend, const struct request *request, const struct hands *hands,
                const struct watcher *watcher, struct outcome *outcome, struct error *error);

/* Has the back end work ahead on the first thing that loop_reply() would ask of it. */
void loop_prepare(struct backend *backend, const struct request *request,
                  const struct watcher *watcher);

/* The request for the answer as this back end gets it. Release it with free(). */
struct request *loop_answer_request(const struct backend *backend, const struct request *request);

/* Why the back end uses no tools, translated; NULL if it does. */
const char *loop_hindrance(enum tool_use use);
