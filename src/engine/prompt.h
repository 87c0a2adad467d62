/* Lays a request out as a model's prompt, and makes it fit the context. */
#pragma once

#include "engine/model.h"
#include "engine/request.h"

struct prompt {
    char *text; /* without BOS */
    struct ids tokens;
    size_t dropped_turns; /* the oldest ones */
    size_t cut_bytes;     /* from the start of the message */
};

/*
 * Leaves room for a reply. The persona and stats always stay. ERROR_UNFIT if there is no room for a
 * tool call. Free the prompt in any case.
 */
bool prompt_build(struct prompt *prompt, const struct model *model, const struct request *request,
                  size_t context, struct error *error);
void prompt_free(struct prompt *prompt);

/* How the prompt will start if the message is only added to. It may be empty. To free. */
struct ids prompt_foresee(const struct model *model, const struct request *request, size_t context);

/* Appends the tokens of a framed or raw text, after BOS where the model expects it. */
void prompt_encode(const struct model *model, const char *text, bool raw, struct ids *tokens);

/* The one-turn prompt that a Space builds from this request. */
char *prompt_for_space(const struct request *request);

/* The text that ends a Space's reply, up to a NULL. */
extern const char *const mochiva_stops[];
#define MOCHIVA_REPLY_TAG "<mochi>"
