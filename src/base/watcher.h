/* How slow work reports to whoever asked for it, and learns that it should stop. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

struct progress {
    const char *name;
    int64_t done, total;
    double rate; /* bytes a second */
};

/* Every member may be NULL. The callbacks run on the working thread. */
struct watcher {
    void (*text)(void *context, const char *text); /* whole characters of a reply */
    void (*notice)(void *context, const char *message);
    void (*progress)(void *context, const struct progress *progress);
    const atomic_bool *cancel;
    void *context;
};

void watcher_text(const struct watcher *watcher, const char *text);
void watcher_notice(const struct watcher *watcher, const char *format, ...) PRINTF_LIKE(2, 3);
/* False, with ERROR_CANCELLED, once the work should stop. */
bool watcher_go_on(const struct watcher *watcher, struct error *error);
bool watcher_sleep(const struct watcher *watcher, double seconds, struct error *error);

/* Seconds on a clock that never jumps. */
double steady_seconds(void);
/* As pthread_cond_wait(), but for a second or less. */
void cond_wait_for(pthread_cond_t *cond, pthread_mutex_t *lock, double seconds);
