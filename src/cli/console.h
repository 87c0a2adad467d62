/* Talking to someone in a shell: harmless text, notices, a progress bar and Ctrl-C. */
#pragma once

#include "base/json.h"
#include "base/watcher.h"

#include <stdio.h>

/* Prints with control characters made harmless. */
void console_print(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);
/* "mochi: MESSAGE" on stderr. */
void console_notice(void *unused, const char *message);
/* Prints the value on one line and frees it. */
void console_json(cJSON *json);
/* Asks on stderr, and reads a line of stdin. Anything but a yes is a no. */
bool console_ask(const char *question);

/* Sends notices and progress to stderr. */
struct watcher console_watcher(void);
/* From now on SIGINT, SIGTERM and SIGHUP only store their number in the flag, and cancel. */
extern atomic_int console_signal;
extern atomic_bool console_cancel;
void console_catch_signals(void);
