/* Holds one reply to a schema, and sees that the value is whole before its tokens run out. */
#pragma once

#include "engine/lexicon.h"

struct constraint;

/* Fails with ERROR_USAGE if the schema is wrong, or if its shortest value exceeds the budget. */
struct constraint *constraint_new(const struct model *model, const struct lexicon *lexicon,
                                  const char *schema, size_t budget, struct error *error);
void constraint_free(struct constraint *constraint);

/* Gives minus infinity to every token that may not come next. At least one may. */
void constraint_mask(struct constraint *constraint, float *logits);
/* Takes a token that the mask left, and shows its text. False once the value is finished. */
bool constraint_add(struct constraint *constraint, int32_t token, const struct watcher *watcher);
