/* Turns what a client sent, its persona, stats and messages, into a request. */
#pragma once

#include "serve/fields.h"
#include "serve/routes.h"

/* The most tokens of a reply, where the protocol sets no limit; the context may set a lower one. */
enum { REPLY_TOKEN_LIMIT = 16384 };

/* Reads the Space's fields from `persona` to `user_tone`. The request borrows their strings. */
void read_character(const struct service *service, struct fields *fields, const char *persona,
                    struct mood mood, struct request *request);
/* The body's "seed", or else the fallback. */
uint64_t read_seed(struct fields *fields, uint64_t fallback);

/*
 * A request, to free, for the messages and the optional persona and stats of the body. Its sampling
 * is left open. NULL if something is wrong with them.
 */
struct request *read_conversation(const struct service *service, const cJSON *body,
                                  const cJSON *messages, struct error *error);
