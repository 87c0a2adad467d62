/* Taking over the terminal, and giving it back however the program ends. */
#pragma once

#include "base/error.h"

bool terminal_start(bool mouse, struct error *error);
void terminal_end(void);
/* Asks for the background colour. The answer, if any, comes as input. */
void terminal_ask_background(void);

/* Readable when a signal has come. */
int terminal_signal_fd(void);
/* Deals with resizing, suspending and resuming. Returns false if a signal asks us to quit. */
bool terminal_handle_signals(void);
void terminal_suspend(void);

/* Lets the user edit the text in $VISUAL or $EDITOR. Returns the result, or NULL. */
char *terminal_edit(const char *text, struct error *error);
/* Offers the text to the terminal's clipboard, and to the desktop's if there is a tool for it. */
void terminal_copy(const char *text);
