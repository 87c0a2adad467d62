/*
 * There is no thread of its own: whoever finds that everyone has asked runs the pass for all. So a
 * reply that is alone never waits or changes threads.
 */
#include "backend/batch.h"

#include "base/watcher.h"

#include <stdlib.h>
#include <sys/queue.h>

/* Picking a token takes far less. One who takes longer joins a later pass. */
#define PATIENCE_SECONDS 0.005

struct seat {
    struct batch *batch;
    struct advance advance; /* while it is ASKING, only the runner of a pass touches this */
    const struct watcher *watcher;
    enum { RESTING, ASKING, EXPECTED } state;
    LIST_ENTRY(seat) link;
};

struct batch {
    /* Always done and always first, so that every pass uses this one session's threads. */
    struct advance leader;
    struct advance **list;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    LIST_HEAD(, seat) seats;
    size_t seat_count;
    bool running;
    double last_ended;
};

/* The next four need the lock. */
static bool anyone_is_expected(const struct batch *batch)
{
    const struct seat *seat;
    LIST_FOREACH (seat, &batch->seats, link)
        if (seat->state == EXPECTED)
            return true;
    return false;
}

static size_t gather(struct batch *batch)
{
    size_t count = 0;
    batch->list = xrealloc(batch->list, 1 + batch->seat_count, sizeof(struct advance *));
    batch->list[count++] = &batch->leader;
    struct seat *seat;
    LIST_FOREACH (seat, &batch->seats, link) {
        if (seat->state == ASKING && watcher_go_on(seat->watcher, &seat->advance.error))
            batch->list[count++] = &seat->advance;
        else
            seat->state = RESTING;
    }
    return count;
}

static void run_pass(struct batch *batch)
{
    size_t count = gather(batch);
    batch->running = true;
    pthread_mutex_unlock(&batch->lock);
    sessions_advance(batch->list, count);
    pthread_mutex_lock(&batch->lock);
    batch->running = false;
    batch->last_ended = steady_seconds();
    struct seat *seat;
    LIST_FOREACH (seat, &batch->seats, link)
        if (seat->state == ASKING && seat->advance.done)
            seat->state = EXPECTED;
    pthread_cond_broadcast(&batch->changed);
}

static void wait_or_run(struct batch *batch)
{
    double patience = batch->last_ended + PATIENCE_SECONDS - steady_seconds();
    if (batch->running)
        pthread_cond_wait(&batch->changed, &batch->lock);
    else if (patience > 0 && anyone_is_expected(batch))
        cond_wait_for(&batch->changed, &batch->lock, patience);
    else
        run_pass(batch);
}

float *seat_sync(struct seat *seat, const struct ids *tokens, const struct watcher *watcher,
                 struct error *error)
{
    struct batch *batch = seat->batch;
    pthread_mutex_lock(&batch->lock);
    seat->advance = (struct advance){seat->advance.session, tokens};
    seat->watcher = watcher;
    for (seat->state = ASKING; seat->state == ASKING;)
        wait_or_run(batch);
    pthread_mutex_unlock(&batch->lock);
    if (!seat->advance.scores)
        *error = seat->advance.error;
    return seat->advance.scores;
}

void seat_rest(struct seat *seat)
{
    struct batch *batch = seat->batch;
    pthread_mutex_lock(&batch->lock);
    seat->state = RESTING;
    if (!batch->running && !anyone_is_expected(batch))
        pthread_cond_signal(&batch->changed);
    pthread_mutex_unlock(&batch->lock);
}

struct seat *seat_new(struct batch *batch, struct session *session)
{
    struct seat *seat = xcalloc(1, sizeof *seat);
    *seat = (struct seat){batch, {session}};
    pthread_mutex_lock(&batch->lock);
    LIST_INSERT_HEAD(&batch->seats, seat, link);
    batch->seat_count++;
    pthread_mutex_unlock(&batch->lock);
    return seat;
}

void seat_free(struct seat *seat)
{
    if (!seat)
        return;
    pthread_mutex_lock(&seat->batch->lock);
    LIST_REMOVE(seat, link);
    seat->batch->seat_count--;
    pthread_mutex_unlock(&seat->batch->lock);
    free(seat);
}

struct batch *batch_new(const struct model *model, int threads, struct error *error)
{
    struct session *leader = session_new(model, 1, threads, error);
    if (!leader)
        return NULL;
    struct batch *batch = xcalloc(1, sizeof *batch);
    batch->leader = (struct advance){leader, .done = true};
    pthread_mutex_init(&batch->lock, NULL);
    pthread_cond_init(&batch->changed, NULL);
    LIST_INIT(&batch->seats);
    return batch;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    session_free(batch->leader.session);
    pthread_mutex_destroy(&batch->lock);
    pthread_cond_destroy(&batch->changed);
    free(batch->list);
    free(batch);
}
