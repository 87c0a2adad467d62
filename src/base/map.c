#include "base/map.h"

#include <stdlib.h>
#include <string.h>

struct map_slot {
    uint32_t hash; /* zero marks a free slot */
    uint32_t key, length;
    int32_t value;
};

static uint32_t hash_bytes(const unsigned char *key, size_t length)
{
    uint64_t hash = 0xCBF29CE484222325u; /* FNV-1a */
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ key[i]) * 0x100000001B3u;
    return (uint32_t)(hash ^ hash >> 32) | 0x80000000u;
}

static struct map_slot *find(const struct map *map, uint32_t hash, const void *key, size_t length)
{
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->hash || (slot->hash == hash && slot->length == length &&
                            memcmp(map->keys.data + slot->key, key, length) == 0))
            return slot;
    }
}

void map_reserve(struct map *map, size_t count)
{
    if (count * 2 <= map->capacity)
        return;
    struct map_slot *old = map->slots;
    size_t old_capacity = map->capacity;
    for (map->capacity = 64; map->capacity < count * 2;)
        map->capacity *= 2;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].hash)
            *find(map, old[i].hash, map->keys.data + old[i].key, old[i].length) = old[i];
    free(old);
}

void map_put(struct map *map, const void *key, size_t length, int32_t value)
{
    map_reserve(map, map->count + 1);
    uint32_t hash = hash_bytes(key, length);
    struct map_slot *slot = find(map, hash, key, length);
    if (!slot->hash) {
        *slot = (struct map_slot){hash, (uint32_t)map->keys.length, (uint32_t)length, 0};
        buf_add(&map->keys, key, length);
        map->count++;
    }
    slot->value = value;
}

int32_t map_get(const struct map *map, const void *key, size_t length)
{
    const struct map_slot *slot =
        map->count ? find(map, hash_bytes(key, length), key, length) : NULL;
    return slot && slot->hash ? slot->value : MAP_MISSING;
}

void map_free(struct map *map)
{
    free(map->slots);
    buf_free(&map->keys);
    *map = (struct map){0};
}
