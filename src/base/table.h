// Hash tables. A zeroed table is empty; nothing is ever removed from one.
#pragma once

#include "base/safe/common.h"

uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_string(const char *string);

// Finds items that live in the caller's array, by their hash:
//
//     struct id_search search = id_table_search(&table, hash);
//     for (uint32_t id; id_search_next(&search, &id);)
//         if (same(items[id], wanted))
//             return id;
//     id_table_add(&table, hash, new_id);
struct id_table {
    struct id_slot {
        uint32_t hash;
        uint32_t id_plus_one;
    } * slots;
    size_t count;
    size_t capacity;
};

struct id_search {
    const struct id_table *table;
    uint32_t hash;
    size_t position;
};

void id_table_deinit(struct id_table *table);
struct id_table id_table_copy(const struct id_table *table);
void id_table_reserve(struct id_table *table, size_t count);
void id_table_add(struct id_table *table, uint64_t hash, uint32_t id);

static inline struct id_search id_table_search(const struct id_table *table, uint64_t hash) {
    return (struct id_search){.table = table, .hash = (uint32_t)hash, .position = (uint32_t)hash};
}

static inline bool id_search_next(struct id_search *search, uint32_t *id) {
    const struct id_table *table = search->table;
    while (table->capacity) {
        struct id_slot slot = table->slots[search->position++ & (table->capacity - 1)];
        if (!slot.id_plus_one)
            break;
        if (slot.hash == search->hash) {
            *id = slot.id_plus_one - 1;
            return true;
        }
    }
    return false;
}

// From any 64-bit key to an id below UINT32_MAX.
struct id_map {
    struct id_map_slot {
        uint64_t key;
        uint32_t id_plus_one;
    } __attribute__((packed, aligned(4))) * slots;
    size_t count;
    size_t capacity;
};

void id_map_deinit(struct id_map *map);
void id_map_reserve(struct id_map *map, size_t count);
void id_map_set(struct id_map *map, uint64_t key, uint32_t id);
// Numbers the keys from 0, in the order in which they are first asked for.
uint32_t id_map_number(struct id_map *map, uint64_t key);

static inline uint64_t key_of_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

static inline struct id_map_slot *id_map_slot_(const struct id_map *map, uint64_t key) {
    for (size_t position = hash_u64(key);; position++) {
        struct id_map_slot *slot = &map->slots[position & (map->capacity - 1)];
        if (!slot->id_plus_one || slot->key == key)
            return slot;
    }
}

static inline bool id_map_get(const struct id_map *map, uint64_t key, uint32_t *id) {
    uint32_t id_plus_one = map->capacity ? id_map_slot_(map, key)->id_plus_one : 0;
    if (id_plus_one)
        *id = id_plus_one - 1;
    return id_plus_one != 0;
}
