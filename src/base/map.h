/* A hash table from byte strings to numbers. Zero-initialise it. It copies its keys. */
#pragma once

#include "base/buf.h"

#include <stdint.h>

enum { MAP_MISSING = -1 };

struct map {
    struct map_slot *slots;
    size_t capacity, count;
    struct buf keys;
};

/* Makes room for `count` keys in all, which saves growing step by step. */
void map_reserve(struct map *map, size_t count);
/* Values must not be negative. */
void map_put(struct map *map, const void *key, size_t length, int32_t value);
int32_t map_get(const struct map *map, const void *key, size_t length);
void map_free(struct map *map);
