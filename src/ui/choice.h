/* What every picker does alike: moving through its items, and keeping the chosen one in view. */
#pragma once

#include "ui/app.h"

/* The item that the action leads to from `chosen`. */
size_t choice_move(size_t chosen, size_t count, enum action action);
/* The first item to show when only `room` fit. */
size_t choice_first_shown(size_t chosen, size_t room);
/* A click on a list's row chooses it, and a second one accepts it. */
void choice_click(struct app *app, struct rect rows, struct mouse event, size_t *chosen,
                  size_t count);
/* Draws a list's row: a pointer if chosen, the name in a column, then a muted description. */
void choice_draw_row(struct rect row, bool chosen, struct style style, const char *name,
                     int name_width, const char *description);
