/* The model in use, as the front end's thread sees it: switching, downloading and its jobs. */
#pragma once

#include "core/options.h"
#include "core/worker.h"

struct brain {
    struct watcher watcher; /* hears notices */
    const struct options *options;

    struct worker *worker;
    bool busy;
    enum job_kind job;

    char *name; /* NULL until a model is open */
    struct abilities abilities;
    struct backend_spec opening; /* valid while `job` is JOB_OPEN */
    struct backend_spec wanted;
    bool has_wanted;
    bool fall_back; /* on the built-in model, should the first one fail to open */

    struct worker *downloader; /* NULL unless a download is running */
    struct backend_spec downloading;
    bool switch_after_download;
    struct progress progress; /* its name is owned */
};

bool brain_init(struct brain *brain, const struct options *options, struct watcher watcher,
                struct error *error);
void brain_free(struct brain *brain);

/* Opens it once the job in hand is done. The model in use goes on while one is downloaded. */
void brain_switch(struct brain *brain, const struct backend_spec *spec);
/* The spec for a name that the user gave, with the run's other settings. It borrows `name`. */
struct backend_spec brain_spec(const struct brain *brain, const char *name, bool remote);
void brain_cancel_download(struct brain *brain);
/* Whether to offer the smart model to a newcomer: not if they have chosen one already. */
bool brain_may_offer(const struct brain *brain);

/* Whether a model is open or on its way. */
bool brain_has_hope(const struct brain *brain);
bool brain_is_ready(const struct brain *brain);
/* Needs a ready brain. Takes over the request. */
void brain_start(struct brain *brain, enum job_kind job, struct request *request);

/* The next event for the caller to handle and free, or NULL. `job` tells what it belongs to. */
struct event *brain_take(struct brain *brain, enum job_kind *job);
