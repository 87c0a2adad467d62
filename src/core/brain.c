#include "core/brain.h"

#include "base/i18n.h"
#include "base/text.h"

#include <stdlib.h>

bool brain_init(struct brain *brain, const struct options *options, struct watcher watcher,
                struct error *error)
{
    *brain = (struct brain){watcher, options, .worker = worker_new(error)};
    return brain->worker != NULL;
}

static void end_download(struct brain *brain)
{
    worker_free(brain->downloader);
    brain->downloader = NULL;
    backend_spec_free(&brain->downloading);
    free((void *)brain->progress.name);
    brain->progress = (struct progress){0};
}

void brain_free(struct brain *brain)
{
    end_download(brain);
    worker_free(brain->worker);
    backend_spec_free(&brain->opening);
    backend_spec_free(&brain->wanted);
    free(brain->name);
}

static void open_wanted(struct brain *brain)
{
    if (brain->busy || !brain->has_wanted)
        return;
    backend_spec_free(&brain->opening);
    brain->opening = brain->wanted;
    brain->wanted = (struct backend_spec){0};
    brain->has_wanted = false;
    brain->busy = true;
    brain->job = JOB_OPEN;
    worker_start(brain->worker, JOB_OPEN, &brain->opening, NULL);
}

static void want(struct brain *brain, const struct backend_spec *spec)
{
    backend_spec_free(&brain->wanted);
    brain->wanted = backend_spec_copy(spec);
    brain->has_wanted = true;
    open_wanted(brain);
}

struct backend_spec brain_spec(const struct brain *brain, const char *name, bool remote)
{
    const struct backend_spec *given = &brain->options->backend;
    if (same(name, backend_spec_name(given)) && remote == (given->remote != NULL))
        return *given;
    /* The key and the revision belong to what they were given for. */
    struct backend_spec spec = {.model = remote ? NULL : name,
                                .remote = remote ? name : NULL,
                                .context = given->context,
                                .threads = given->threads,
                                .quantize = given->quantize,
                                .timeout = given->timeout};
    options_resolve_server(brain->options, &spec);
    return spec;
}

static void want_builtin(struct brain *brain)
{
    struct backend_spec builtin = brain_spec(brain, BUILTIN_MODEL, false);
    want(brain, &builtin);
}

static void download(struct brain *brain, const struct backend_spec *spec)
{
    struct error error;
    if (!brain->downloader || !same(brain->downloading.model, spec->model)) {
        end_download(brain);
        brain->downloader = worker_new(&error);
        if (!brain->downloader) {
            watcher_notice(&brain->watcher, "%s", error.message);
            return;
        }
        brain->downloading = backend_spec_copy(spec);
        worker_start(brain->downloader, JOB_PULL, spec, NULL);
    }
    brain->switch_after_download = true;
    if (!brain_has_hope(brain))
        want_builtin(brain);
    watcher_notice(
        &brain->watcher,
        _("downloading %s; until it is here, %s answers, and /cancel stops the download"),
        spec->model, brain->name ? brain->name : BUILTIN_MODEL);
}

void brain_switch(struct brain *brain, const struct backend_spec *spec)
{
    brain->switch_after_download = false;
    if (backend_spec_needs_download(spec))
        download(brain, spec);
    else
        want(brain, spec);
}

void brain_cancel_download(struct brain *brain)
{
    if (brain->downloader)
        worker_cancel(brain->downloader);
}

bool brain_may_offer(const struct brain *brain)
{
    const struct backend_spec *given = &brain->options->backend;
    return !given->model && !given->remote && !brain->downloader &&
           same(backend_spec_name(&brain->opening), BUILTIN_MODEL);
}

bool brain_has_hope(const struct brain *brain)
{
    return brain->name || brain->busy || brain->has_wanted;
}

bool brain_is_ready(const struct brain *brain)
{
    return brain->name && !brain->busy;
}

void brain_start(struct brain *brain, enum job_kind job, struct request *request)
{
    brain->busy = true;
    brain->job = job;
    worker_start(brain->worker, job, NULL, request);
}

static void follow_download(struct brain *brain, struct event *event)
{
    if (event->kind == EVENT_PROGRESS) {
        free((void *)brain->progress.name);
        brain->progress = event->progress;
        brain->progress.name = xstrdup(event->text);
    } else if (event->kind == EVENT_DONE) {
        if (event->ok && brain->switch_after_download)
            want(brain, &brain->downloading);
        if (event->ok)
            watcher_notice(&brain->watcher, _("%s is downloaded"), brain->downloading.model);
        else if (event->error.kind == ERROR_CANCELLED)
            watcher_notice(&brain->watcher,
                           _("the download is stopped; it will resume from here next time"));
        else
            watcher_notice(&brain->watcher, _("the download of %s failed: %s"),
                           brain->downloading.model, event->error.message);
        end_download(brain);
    }
}

static void finish_opening(struct brain *brain, const struct event *event)
{
    if (event->ok) {
        set_string(&brain->name, backend_spec_name(&brain->opening));
        brain->abilities = event->abilities;
    } else {
        watcher_notice(&brain->watcher, "%s", event->error.message);
        if (brain->fall_back && !brain->name && !brain->has_wanted)
            want_builtin(brain);
    }
    brain->fall_back = false;
}

struct event *brain_take(struct brain *brain, enum job_kind *job)
{
    struct event *event = brain->downloader ? worker_take(brain->downloader) : NULL;
    if (event) {
        *job = JOB_PULL;
        follow_download(brain, event);
        return event;
    }
    event = worker_take(brain->worker);
    *job = brain->job;
    if (event && event->kind == EVENT_DONE) {
        if (brain->job == JOB_OPEN)
            finish_opening(brain, event);
        else
            brain->abilities = event->abilities;
        brain->busy = false;
        open_wanted(brain);
    }
    return event;
}
