/* The pet, its sliders and the settings: a column beside the chat, or a strip above it. */
#pragma once

#include "ui/app.h"

/* A panel that has no room is empty. */
struct panel_layout {
    struct rect pet, sliders, settings;
    bool strip;
};

/* Takes the panels' space out of `body`. */
struct panel_layout panels_lay_out(const struct app *app, struct rect *body);
void panels_draw(const struct app *app, const struct panel_layout *layout);
void panels_act(struct app *app, enum action action);
/* Returns whether the event was theirs. */
bool panels_mouse(struct app *app, const struct panel_layout *layout, struct mouse mouse);

/* The slider's value, with any move that is not stored yet. */
double panels_stat(const struct app *app, enum stat_kind stat);
/* Stores that move now. */
void panels_commit(struct app *app);
/* Lets the bars glide, and stores a move that has come to rest. */
void panels_tick(struct app *app);
double panels_next_frame(const struct app *app);
