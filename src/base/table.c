#include "base/table.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { FIRST_CAPACITY = 16 };

uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

uint64_t hash_string(const char *string) {
    return hash_bytes(string, strlen(string));
}

static bool is_crowded(size_t count, size_t capacity) {
    return 8 * (count + 1) > 5 * capacity;
}

void id_table_deinit(struct id_table *table) {
    free(table->slots);
    *table = (struct id_table){0};
}

struct id_table id_table_copy(const struct id_table *table) {
    struct id_table copy = *table;
    if (table->capacity)
        copy.slots = memcpy(NEW_ARRAY(struct id_slot, table->capacity), table->slots,
                            table->capacity * sizeof *table->slots);
    return copy;
}

static void place(struct id_table *table, struct id_slot slot) {
    size_t mask = table->capacity - 1, position = slot.hash & mask;
    while (table->slots[position].id_plus_one)
        position = (position + 1) & mask;
    table->slots[position] = slot;
}

void id_table_reserve(struct id_table *table, size_t count) {
    struct id_table old = *table;
    while (is_crowded(count, table->capacity))
        table->capacity = MAX(2 * table->capacity, FIRST_CAPACITY);
    if (table->capacity == old.capacity)
        return;
    table->slots = NEW_ARRAY(struct id_slot, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].id_plus_one)
            place(table, old.slots[i]);
    free(old.slots);
}

void id_table_add(struct id_table *table, uint64_t hash, uint32_t id) {
    if (UNLIKELY(is_crowded(table->count, table->capacity)))
        id_table_reserve(table, table->count);
    place(table, (struct id_slot){.hash = (uint32_t)hash, .id_plus_one = id + 1});
    table->count++;
}

void id_map_deinit(struct id_map *map) {
    free(map->slots);
    *map = (struct id_map){0};
}

void id_map_reserve(struct id_map *map, size_t count) {
    struct id_map old = *map;
    while (is_crowded(count, map->capacity))
        map->capacity = MAX(2 * map->capacity, FIRST_CAPACITY);
    if (map->capacity == old.capacity)
        return;
    map->slots = NEW_ARRAY(struct id_map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].id_plus_one)
            *id_map_slot_(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void id_map_set(struct id_map *map, uint64_t key, uint32_t id) {
    if (UNLIKELY(is_crowded(map->count, map->capacity)))
        id_map_reserve(map, map->count);
    struct id_map_slot *slot = id_map_slot_(map, key);
    map->count += !slot->id_plus_one;
    *slot = (struct id_map_slot){.key = key, .id_plus_one = id + 1};
}

uint32_t id_map_number(struct id_map *map, uint64_t key) {
    uint32_t number = map->count;
    if (!id_map_get(map, key, &number))
        id_map_set(map, key, number);
    return number;
}
