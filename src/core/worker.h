/* A background thread that owns a back end and does one job at a time. */
#pragma once

#include "backend/backend.h"

enum job_kind { JOB_OPEN, JOB_PULL, JOB_GENERATE, JOB_SHOW_PROMPT, JOB_NEXT_WORDS };

enum event_kind { EVENT_TEXT, EVENT_NOTICE, EVENT_PROGRESS, EVENT_CALL, EVENT_DONE };

struct event {
    enum event_kind kind;
    char *text; /* the reply's next part, the notice, the file being fetched, the call or the prompt
                 */
    char *objection;          /* to the call, or NULL */
    double stats[STAT_COUNT]; /* before the call */
    struct progress progress;
    bool ok;
    struct error error;
    struct outcome outcome;
    struct abilities abilities;
    struct words words;
    struct event *next;
};

struct worker;

struct worker *worker_new(struct error *error);
/* Stops the job and waits for the thread. */
void worker_free(struct worker *worker);

/* Readable while events wait. */
int worker_fd(const struct worker *worker);
/* The oldest event, or NULL. The caller frees it. */
struct event *worker_take(struct worker *worker);
void event_free(struct event *event);

/*
 * Starts a job; the last one's EVENT_DONE must have been taken. OPEN and PULL copy `spec`, and the
 * others take over `request`. An OPEN that fails leaves the old back end in place.
 */
void worker_start(struct worker *worker, enum job_kind kind, const struct backend_spec *spec,
                  struct request *request);
/*
 * Between jobs, with a back end open: takes over a request that is likely to come, and works ahead
 * on it until that is done or a job or another such request comes. It sends no event.
 */
void worker_prepare(struct worker *worker, struct request *request);
/* After an EVENT_CALL the job waits for one of these two. */
void worker_answer(struct worker *worker, const char *result, const double stats[STAT_COUNT]);
void worker_cancel(struct worker *worker);
