/* What our own client adds to a chat completion while it runs its tools. */
#pragma once

#include "serve/routes.h"

/* Does nothing to other requests. The request borrows from the body; `schema` may be replaced. */
bool read_tool_loop(const struct service *service, const cJSON *body, struct request *request,
                    char **schema, struct error *error);
