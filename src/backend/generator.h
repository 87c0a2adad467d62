/* From a prompt's tokens to a reply's text. Private to this folder. */
#pragma once

#include "backend/backend.h"
#include "backend/batch.h"
#include "engine/lexicon.h"

struct generator {
    const struct model *model;
    size_t context;
    struct session *session;
    struct seat *seat;       /* NULL unless it shares its passes */
    struct lexicon *lexicon; /* made for the first schema */
};

/* Streams the reply or the call to the watcher, and adds its tokens to the prompt's. */
bool generator_run(struct generator *generator, const struct request *request, struct ids *tokens,
                   const struct watcher *watcher, struct outcome *outcome, struct error *error);
