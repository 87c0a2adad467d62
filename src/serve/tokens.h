/* `mochi tokens`: a line of JSON in, a line of JSON out. */
#pragma once

#include "backend/backend.h"

#include <stdio.h>

/* Answers until the input ends. A request that fails is answered too, and is no failure here. */
bool tokens_run(const struct backend_spec *spec, FILE *in, FILE *out, const struct watcher *watcher,
                struct error *error);
