/* Beam search, by the rules of transformers' generate() with its default length penalty. */
#pragma once

#include "engine/request.h"
#include "engine/session.h"

/* Appends the best reply of 1 to `room` tokens to `reply`, with the stop token if it has one. */
bool beams_search(const struct model *model, struct session *session, const struct request *request,
                  const struct ids *prompt, size_t room, struct ids *reply,
                  const struct watcher *watcher, struct error *error);
