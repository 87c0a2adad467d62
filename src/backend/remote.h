/* What talking to any server takes: its address, its key, waking it, and its refusals in words. */
#pragma once

#include "backend/backend.h"
#include "net/http.h"

struct remote {
    char *url;   /* without a final slash; NULL until a Space's host has been looked up */
    char *space; /* "owner/name", if that is how it was given */
    char *api_key;
    double timeout, wake_timeout;
};

/* Uses no network. Free the remote in any case. */
bool remote_init(struct remote *remote, const struct backend_spec *spec, struct error *error);
void remote_free(struct remote *remote);

/* Returning false ends the transfer. */
typedef bool remote_receiver(void *context, const char *bytes, size_t length);

/* Posts JSON to a path, waits for a sleeping server, and streams the body of its success. */
bool remote_post(struct remote *remote, const char *path, const char *json,
                 remote_receiver *receive, void *context, const struct watcher *watcher,
                 struct error *error);
