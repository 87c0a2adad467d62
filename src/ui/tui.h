/* The full-screen chat. Only this folder uses curses, and only on the main thread. */
#pragma once

#include "core/options.h"

/* Whether stdin and stdout are a terminal that can move its cursor. */
bool tui_is_possible(void);
/* Shows the warnings in the chat. The terminal is restored however it ends. */
bool tui_run(struct options *options, const struct strings *warnings, struct error *error);
