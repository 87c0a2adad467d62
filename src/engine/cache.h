/* The keys and values of one conversation, in the pages that the kernels read. */
#pragma once

#include "engine/model.h"

struct cache {
    enum dtype type;
    size_t kv_heads, width;
    size_t lines;                  /* one of keys and one of values, for each layer and KV head */
    size_t page_bytes, line_bytes; /* a line is a run of pages */
    char *data;
};

/* Works out the sizes, and leaves `data` NULL. */
struct cache cache_plan(const struct model *model, size_t context);
size_t cache_bytes(const struct cache *cache);

/* Each of `keys` and `values` is [KV head][width]. */
void cache_store(const struct cache *cache, const struct kernels *kernels, size_t layer,
                 size_t position, const float *keys, const float *values);
/* Positions from `first`, which starts a page, up to `end`. The caller adds the queries. */
struct span cache_span(const struct cache *cache, size_t layer, size_t kv_head, size_t first,
                       size_t end);

/* A copy of the pages that hold positions `first` to `end`. The caller frees it. */
void *cache_save(const struct cache *cache, size_t first, size_t end);
void cache_restore(const struct cache *cache, size_t first, size_t end, void *saved);
