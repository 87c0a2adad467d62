/* One conversation's KV cache and working memory. For one thread at a time. */
#pragma once

#include "engine/model.h"

struct session;

/* The model must outlive the session. Zero `threads` suits the machine. */
struct session *session_new(const struct model *model, size_t context, int threads,
                            struct error *error);
void session_free(struct session *session);

/*
 * Returns the scores for the token after `tokens`, of which it sees the last 1 to `context`. The
 * caller may change the scores; they last until the next call. Whatever prefix the cache already
 * holds is not computed again, and makes no difference to any bit of the result. NULL if cancelled,
 * or if a score is not a number.
 */
float *session_sync(struct session *session, const struct ids *tokens,
                    const struct watcher *watcher, struct error *error);

/* A session on its way to the scores that session_sync() would give, to the last bit. */
struct advance {
    struct session *session;
    const struct ids *tokens;
    bool done;
    float *scores; /* once done; NULL, with the error, if a score is not a number */
    struct error error;
};

/*
 * Takes those that are not done through one shared pass, which reads the weights once for all.
 * They are different sessions of one model, and the threads of the first in the list do the work.
 * Those with the least left go first, so a long prompt holds up no reply for more than a pass.
 * The list may change between calls. Returns whether all are done.
 */
bool sessions_advance(struct advance *const *list, size_t count);

/* How many tokens the session has computed in all. */
size_t session_work(const struct session *session);

/* A copy of the cache past its first `shared` tokens, which must stay as they are to restore it. */
struct branch;
struct branch *session_save(const struct session *session, size_t shared);
void session_restore(struct session *session, const struct branch *branch);
void branch_free(struct branch *branch);
