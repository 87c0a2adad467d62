/* Holds one reply to a schema, and sees that the value is whole before its tokens run out. */
#pragma once

#include "engine/lexicon.h"
#include "engine/request.h"

struct constraint;

/* Fails with ERROR_USAGE if the schema is wrong, or if its shortest value exceeds the budget. */
struct constraint *constraint_new(const struct model *model, const struct lexicon *lexicon,
                                  const char *schema, size_t budget, struct error *error);
void constraint_free(struct constraint *constraint);

/* The tokens that may come next, in order, until the next call. There is at least one. */
const struct ids *constraint_choices(struct constraint *constraint);
/* Samples as if no other tokens existed. It spoils the logits, and moves the seed on. */
int32_t constraint_pick(struct constraint *constraint, struct sampling *sampling, float *logits,
                        const struct ids *context);
/* Takes one of the choices, and shows its text. False once the value is finished. */
bool constraint_add(struct constraint *constraint, int32_t token, const struct watcher *watcher);
