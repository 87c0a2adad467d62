#include "core/worker.h"

#include "base/i18n.h"
#include "base/pool.h"
#include "hub/hub.h"
#include "tools/loop.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct worker {
    pthread_t thread;
    int pipe[2]; /* holds one byte while there are events */
    atomic_bool cancel, stop_preparing;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool has_job, closing;
    struct request *foreseen; /* to prepare for, when there is no job */
    struct event *first, **last;
    char *result; /* of the call that the job waits for */
    double stats[STAT_COUNT];

    /* The thread's own from worker_start() until EVENT_DONE. */
    enum job_kind kind;
    struct backend_spec spec;
    struct request *request;
    struct backend *backend;
};

static void post(struct worker *worker, struct event event)
{
    struct event *copy = xcalloc(1, sizeof *copy);
    *copy = event;
    pthread_mutex_lock(&worker->lock);
    if (!worker->first && write(worker->pipe[1], "", 1) != 1)
        abort(); /* an empty pipe has room */
    *worker->last = copy;
    worker->last = &copy->next;
    pthread_mutex_unlock(&worker->lock);
}

static void post_text(void *worker, const char *text)
{
    post(worker, (struct event){EVENT_TEXT, .text = xstrdup(text)});
}

static void post_notice(void *worker, const char *message)
{
    post(worker, (struct event){EVENT_NOTICE, .text = xstrdup(message)});
}

static void post_progress(void *worker, const struct progress *progress)
{
    post(worker, (struct event){EVENT_PROGRESS, xstrdup(progress->name), .progress = *progress});
}

static char *post_call(void *context, const char *call, const char *objection,
                       double stats[STAT_COUNT])
{
    struct worker *worker = context;
    struct event event = {EVENT_CALL, .text = xstrdup(call)};
    set_string(&event.objection, objection);
    memcpy(event.stats, stats, sizeof event.stats);
    post(worker, event);
    pthread_mutex_lock(&worker->lock);
    while (!worker->result && !worker->cancel)
        pthread_cond_wait(&worker->wake, &worker->lock);
    char *result = worker->result;
    worker->result = NULL;
    if (result)
        memcpy(stats, worker->stats, sizeof worker->stats);
    pthread_mutex_unlock(&worker->lock);
    return result;
}

/* The jobs that only look at how an answer would start. */
static void inspect(struct worker *worker, const struct watcher *watcher, struct event *done)
{
    struct backend *backend = worker->backend;
    struct request *request = loop_answer_request(backend, worker->request);
    if (worker->kind == JOB_NEXT_WORDS)
        done->ok = backend_next_words(backend, request, watcher, &done->words, &done->error);
    else
        done->text = backend_show_prompt(backend, request, watcher, &done->error);
    free(request);
}

static void run_job(struct worker *worker)
{
    const struct watcher watcher = {post_text, post_notice, post_progress, &worker->cancel, worker};
    struct event done = {.kind = EVENT_DONE};
    if (worker->kind == JOB_OPEN) {
        struct backend *opened = backend_open(&worker->spec, &watcher, &done.error);
        if (opened) {
            backend_close(worker->backend);
            worker->backend = opened;
            done.ok = true;
        }
    } else if (worker->kind == JOB_PULL) {
        done.text = hub_pull(worker->spec.model, worker->spec.revision, &watcher, &done.error);
    } else if (worker->kind == JOB_GENERATE) {
        done.ok = loop_reply(worker->backend, worker->request, &(struct hands){post_call, worker},
                             &watcher, &done.outcome, &done.error);
    } else {
        inspect(worker, &watcher, &done);
    }
    if (worker->backend)
        done.abilities = worker->backend->abilities;
    done.ok |= done.text != NULL;
    post(worker, done);
}

/* Needs the lock, and lets go of it meanwhile. */
static void prepare(struct worker *worker)
{
    struct request *request = worker->foreseen;
    worker->foreseen = NULL;
    worker->stop_preparing = false;
    pthread_mutex_unlock(&worker->lock);
    loop_prepare(worker->backend, request, &(struct watcher){.cancel = &worker->stop_preparing});
    free(request);
    pthread_mutex_lock(&worker->lock);
}

static void *run(void *argument)
{
    struct worker *worker = argument;
    pthread_mutex_lock(&worker->lock);
    while (!worker->closing) {
        if (worker->has_job) {
            worker->has_job = false;
            pthread_mutex_unlock(&worker->lock);
            run_job(worker);
            pthread_mutex_lock(&worker->lock);
        } else if (worker->foreseen) {
            prepare(worker);
        } else {
            pthread_cond_wait(&worker->wake, &worker->lock);
        }
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

/* Needs the lock. What is in the cache by the end of the pass in hand stays there. */
static void foresee(struct worker *worker, struct request *request)
{
    free(worker->foreseen);
    worker->foreseen = request;
    worker->stop_preparing = true;
}

void worker_prepare(struct worker *worker, struct request *request)
{
    pthread_mutex_lock(&worker->lock);
    foresee(worker, request);
    pthread_cond_signal(&worker->wake);
    pthread_mutex_unlock(&worker->lock);
}

static void raise_flag(struct worker *worker, bool *flag)
{
    pthread_mutex_lock(&worker->lock);
    foresee(worker, NULL);
    *flag = true;
    pthread_cond_signal(&worker->wake);
    pthread_mutex_unlock(&worker->lock);
}

void worker_start(struct worker *worker, enum job_kind kind, const struct backend_spec *spec,
                  struct request *request)
{
    backend_spec_free(&worker->spec);
    free(worker->request);
    worker->kind = kind;
    worker->request = request;
    if (spec)
        worker->spec = backend_spec_copy(spec);
    worker->cancel = false;
    raise_flag(worker, &worker->has_job);
}

void worker_answer(struct worker *worker, const char *result, const double stats[STAT_COUNT])
{
    pthread_mutex_lock(&worker->lock);
    set_string(&worker->result, result);
    memcpy(worker->stats, stats, sizeof worker->stats);
    pthread_cond_signal(&worker->wake);
    pthread_mutex_unlock(&worker->lock);
}

void worker_cancel(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->cancel = true;
    pthread_cond_signal(&worker->wake);
    pthread_mutex_unlock(&worker->lock);
}

int worker_fd(const struct worker *worker)
{
    return worker->pipe[0];
}

struct event *worker_take(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    struct event *event = worker->first;
    if (event && !(worker->first = event->next)) {
        char byte;
        worker->last = &worker->first;
        if (read(worker->pipe[0], &byte, 1) != 1)
            abort(); /* the first event put it there */
    }
    pthread_mutex_unlock(&worker->lock);
    return event;
}

void event_free(struct event *event)
{
    if (!event)
        return;
    free(event->text);
    free(event->objection);
    strings_free(&event->words.texts);
    free(event);
}

struct worker *worker_new(struct error *error)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    worker->last = &worker->first;
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->wake, NULL);
    if (pipe(worker->pipe) == 0) {
        fcntl(worker->pipe[0], F_SETFD, FD_CLOEXEC);
        fcntl(worker->pipe[1], F_SETFD, FD_CLOEXEC);
        if (thread_start(&worker->thread, run, worker))
            return worker;
        close(worker->pipe[0]);
        close(worker->pipe[1]);
    }
    fail(error, _("cannot start a thread"));
    free(worker);
    return NULL;
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    worker_cancel(worker);
    raise_flag(worker, &worker->closing);
    pthread_join(worker->thread, NULL);
    for (struct event *event; (event = worker_take(worker));)
        event_free(event);
    backend_close(worker->backend);
    backend_spec_free(&worker->spec);
    free(worker->request);
    close(worker->pipe[0]);
    close(worker->pipe[1]);
    pthread_mutex_destroy(&worker->lock);
    pthread_cond_destroy(&worker->wake);
    free(worker);
}
