/* The way from a reply's tokens to the watcher: whole characters, no stop tags, no thinking. */
#pragma once

#include "base/stops.h"
#include "engine/model.h"
#include "engine/request.h"

struct speech {
    const struct model *model;
    const struct request *request;
    const struct watcher *watcher;
    struct detokenizer detokenizer;
    struct stop_filter ending, thoughts;
    int32_t thought_tokens[2];
    bool may_think, thinking, trims;
    bool drops_space; /* while nothing has been shown */
    struct buf space; /* held until it is clear that it belongs to the reply */
    bool started;
};

struct speech speech_start(const struct model *model, const struct request *request,
                           const struct watcher *watcher);
/* Whether the token ends a reply without being part of it. */
bool speech_is_stop(const struct model *model, int32_t token);
/* False once the text has come to a stop. */
bool speech_add(struct speech *speech, int32_t token);
/* Frees the speech. What an interrupted one still holds may be half a tag, and is dropped. */
void speech_end(struct speech *speech, bool interrupted);
