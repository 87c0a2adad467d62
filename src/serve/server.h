/* `mochi serve`: one model behind the routes of a Space, an endpoint and OpenAI. */
#pragma once

#include "core/options.h"

/* Serves until the watcher's flag is raised, then lets the replies under way finish. */
bool server_run(const struct options *options, const struct watcher *watcher, struct error *error);
