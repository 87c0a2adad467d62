/* The draft, with its history and the completion of slash commands. */
#pragma once

#include "ui/app.h"

void composer_free(struct composer *composer);
/* Starts the history from what was said to this pet before. */
void composer_recall(struct composer *composer, const struct companion *companion);
void composer_set(struct app *app, const char *text);
void composer_type(struct app *app, const char *text);
/* Returns whether the action was the draft's. `box` is where it is drawn. */
bool composer_act(struct app *app, enum action action, struct rect box);

int composer_height(const struct app *app, struct rect body);
/* The completions go over the bottom of `above`. */
void composer_draw(const struct app *app, struct rect box, struct rect above);
