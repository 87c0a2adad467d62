/* Which calls a model may make for a message, and how it is told of them. */
#pragma once

#include "tools/tools.h"

/* The tools in words, for the system message of a model that was not trained on them. To free. */
char *offer_list(void);
/* The JSON Schema of the request's next call, to free. NULL if it could only be `answer`. */
char *offer_schema(const struct request *request, const struct abilities *abilities);
/* Why a valid call must not run, in words for the model; or NULL. */
const char *offer_objection(const struct tool_call *call, const struct request *request,
                            const struct abilities *abilities);
