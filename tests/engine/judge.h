/* A second opinion on JSON and its schemas, sharing nothing with src/grammar. */
#pragma once

#include "base/json.h"

/* Whether the text is one value by the letter of RFC 8259, in UTF-8, and fits the schema. */
bool judge_text(const cJSON *schema, const char *text);
