/* What a message plainly says, to hold a model to that was not trained on the tools. */
#pragma once

#include "tools/tools.h"

/* Whether one of the words, which spaces divide, is there and not after a "not" or "never". */
bool has_cue(const char *message, const char *cues);
/* Whether the message has this very text, outside a question. */
bool is_stated(const char *message, const char *text);
/* Whether the message names the topic, by any of its synonyms. */
bool mentions(const char *message, const char *topic);

/* Adds the spans that could hardly be wrong as such an argument. */
void plain_values(const char *message, enum argument_kind kind, struct strings *values);
