/* A name for all that decides tokens and scores, so that two ends can check that they agree. */
#pragma once

#include "engine/session.h"

/* "mochi:" and a SHA-256, to free. The model and its session are NULL for a bare vocabulary. */
char *fingerprint(const struct tokenizer *tokenizer, const struct model *model,
                  struct session *session, struct error *error);
