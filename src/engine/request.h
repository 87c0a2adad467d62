/* Everything that decides one reply. It borrows all its strings. */
#pragma once

#include "engine/mood.h"

#include <stdbool.h>
#include <stdint.h>

struct sampling {
    double temperature, top_p, repetition_penalty;
    int top_k, max_tokens;
    uint64_t seed;
    int beams; /* above 1, a search takes the place of sampling */
};

/* A server's clients need not take turns, so either half may be NULL. */
struct exchange {
    const char *message, *reply;
};

enum { STEP_LIMIT = 4, PROMPT_FACTS = 6 };

/* A tool call as the model wrote it, and what came of it. */
struct step {
    const char *call, *result;
    bool refused; /* it never ran */
};

struct known {
    const char *topic, *value;
};

enum stage {
    STAGE_CHAT,   /* a reply outside the tool loop */
    STAGE_CALL,   /* the next call; a model that knows the tools may write nothing, to answer */
    STAGE_ANSWER, /* the reply that ends the loop */
};

struct request {
    const char *persona, *style;
    const char *about;    /* more on the persona, for chat models; may be NULL */
    const char *pet_name; /* NULL if the pet goes by its persona's name */
    const struct exchange *examples, *history;
    size_t example_count, history_count;
    const char *message;
    const char *begun; /* the start of the reply, to go on from; may be NULL */
    bool raw;          /* continue the message, with no persona or framing */
    bool verbatim;     /* a chat model gets no persona or mood, and `about` as its system message */
    struct mood mood;
    struct sampling sampling;
    const char *schema; /* the text of a JSON Schema that the reply must fit; may be NULL */

    enum stage stage;
    bool may_use_tools;    /* in this chat, if not in this turn */
    bool unconstrained;    /* calls are made with no grammar */
    const char *tool_list; /* for a model that was not trained on them; may be NULL */
    struct step steps[STEP_LIMIT];
    struct known facts[PROMPT_FACTS]; /* the most useful first */
    size_t step_count, fact_count;
};

/* What an answer may quote: the text after the result's first ": ", or NULL. */
const char *result_quotation(const char *result);

/* A deep copy in one block, for another thread to keep. Release it with free(). */
struct request *request_copy(const struct request *request);
