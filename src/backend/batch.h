/* Forward passes that the replies of several threads share, so that the weights are read once. */
#pragma once

#include "engine/session.h"

struct batch;
/* One session's place in a batch. For one thread at a time. */
struct seat;

/* The model must outlive the batch. Zero `threads` suits the machine. */
struct batch *batch_new(const struct model *model, int threads, struct error *error);
/* Every seat must have been freed. */
void batch_free(struct batch *batch);

struct seat *seat_new(struct batch *batch, struct session *session);
void seat_free(struct seat *seat);

/* As session_sync(), to the last bit. The next pass waits a moment for the caller to ask again. */
float *seat_sync(struct seat *seat, const struct ids *tokens, const struct watcher *watcher,
                 struct error *error);
/* Says that no pass need wait for it. */
void seat_rest(struct seat *seat);
