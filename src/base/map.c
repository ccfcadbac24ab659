#include "base/map.h"

#include <string.h>
#include <xxhash.h>

struct hs_map_entry {
    void *value;
    size_t size;
    unsigned char key[];
};

static struct hs_map_entry **probe(const hs_map *map, const void *key, size_t size) {
    for (size_t at = XXH3_64bits(key, size);; at++) {
        struct hs_map_entry **entry = &map->entries[at & (map->capacity - 1)];
        if (!*entry || ((*entry)->size == size && memcmp((*entry)->key, key, size) == 0))
            return entry;
    }
}

static void grow(hs_map *map) {
    const hs_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = HS_NEW(map->arena, struct hs_map_entry *, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i])
            *probe(map, old.entries[i]->key, old.entries[i]->size) = old.entries[i];
}

void **hs_map_slot(hs_map *map, const void *key, size_t size) {
    if (2 * map->count >= map->capacity)
        grow(map);
    struct hs_map_entry **entry = probe(map, key, size);
    if (!*entry) {
        *entry = hs_arena_take(map->arena, 1, sizeof **entry + size);
        (*entry)->size = size;
        memcpy((*entry)->key, key, size);
        map->count++;
    }
    return &(*entry)->value;
}

void *hs_map_find(const hs_map *map, const char *name) {
    const struct hs_map_entry *entry = map->count ? *probe(map, name, strlen(name)) : nullptr;
    return entry ? entry->value : nullptr;
}
