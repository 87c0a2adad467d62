/* One repository, on the hub or in the cache. Private to this folder. */
#pragma once

#include "hub/hub.h"

struct blob;
struct repo;

/* Where files come from. An absent file is ERROR_NOT_FOUND. */
struct repo_source {
    /* Sees to it that the file is in the snapshot, and pins the commit. */
    bool (*provide)(struct repo *repo, const char *file, struct error *error);
    bool (*list)(struct repo *repo, struct strings *files, struct error *error);
};

struct repo {
    const char *name,
        *sha256; /* as it was asked for; the hash of its weights, if they are pinned */
    const char *id, *choice, *revision; /* the choice follows the colon, or is NULL */
    const char *cache, *folder;
    const char *commit;
    const struct repo_source *source;
    /* Only for the hub. */
    const char *endpoint, *token;
    const struct watcher *watcher;
    struct strings owned;
};

/* Close it even after a failure. */
bool repo_open(struct repo *repo, const char *name, const char *revision, struct error *error);
void repo_close(struct repo *repo);

/* The strings that these return last until the repository is closed. */
const char *repo_own(struct repo *repo, char *text);
#define TEXT(repo, ...) repo_own(repo, xprintf(__VA_ARGS__))
const char *repo_path(struct repo *repo, const char *kind, const char *name);
const char *repo_file(struct repo *repo, const char *file);
/* Has the source provide all that the model needs. Returns the model's path, or NULL. */
const char *repo_gather(struct repo *repo, struct error *error);

/* Refuses pinned weights that the hub lists with another hash; else they must arrive with ours. */
bool repo_pin_blob(const struct repo *repo, struct blob *blob, struct error *error);
/* Checks the pinned weights in the folder. They are read only if they changed since last time. */
bool repo_check_pin(struct repo *repo, const char *folder, struct error *error);

bool repo_lacks(const struct repo *repo, const char *file, struct error *error);
/* Whether a file's name suggests a whole model. */
bool is_model_file(const char *file);
