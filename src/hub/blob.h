/* Downloads one file of known size and hash. */
#pragma once

#include "base/watcher.h"

struct blob {
    const char *name, *url, *token;
    const char *etag; /* 64 hex digits are a SHA-256 and 40 a Git hash; others cannot be checked */
    int64_t size;
};

/* Resumes from PATH.incomplete. The file appears at `path` only once it is whole and right. */
bool blob_download(const struct blob *blob, const char *path, const struct watcher *watcher,
                   struct error *error);

struct nettle_hash;
/* The hash of `prefix` and then the whole file, in hex, to free. */
char *blob_hash(int fd, const struct nettle_hash *hash, const char *prefix, size_t prefix_size);

enum { HUB_TIMEOUT = 60, HUB_TRIES = 5 };
struct http_response;
/* Seconds to wait before try number `tries` + 1, or -1 if that reply will not change. */
double hub_retry_delay(const struct http_response *response, int tries);
