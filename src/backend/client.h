/* Replies from a server, in whichever protocol it turns out to speak. */
#pragma once

#include "backend/backend.h"

/* Uses no network: a server is first heard from when a reply is wanted. */
struct backend *client_open(const struct backend_spec *spec, struct error *error);
