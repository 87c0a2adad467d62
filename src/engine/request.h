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
};

/* A deep copy in one block, for another thread to keep. Release it with free(). */
struct request *request_copy(const struct request *request);
