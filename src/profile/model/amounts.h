// Sums of weighted samples, one by one and by the nodes of a tree.
#pragma once

#include "base/vector.h"

// The effective count is weight² / weight_squares.
struct amount {
    double weight;
    double weight_squares;
    uint64_t samples;
};

static inline void amount_add(struct amount *amount, struct amount more) {
    amount->weight += more.weight;
    amount->weight_squares += more.weight_squares;
    amount->samples += more.samples;
}

static inline bool amount_is_empty(struct amount amount) {
    return amount.weight == 0 && amount.samples == 0;
}

// An amount for each id. Most nodes of a call tree have none of their own, and so take no room for
// one. A zeroed map is empty.
struct amount_map {
    VECTOR(uint32_t) index_plus_one; // by id
    VECTOR(struct amount) amounts;
};

static inline void amount_map_deinit(struct amount_map *map) {
    vector_deinit(&map->index_plus_one);
    vector_deinit(&map->amounts);
}

static inline struct amount amount_map_get(const struct amount_map *map, uint32_t id) {
    uint32_t index_plus_one = id < map->index_plus_one.count ? map->index_plus_one.items[id] : 0;
    return index_plus_one ? map->amounts.items[index_plus_one - 1] : (struct amount){0};
}

// Good until the next call.
static inline struct amount *amount_map_at(struct amount_map *map, uint32_t id) {
    if (id >= map->index_plus_one.count)
        vector_resize(&map->index_plus_one, (size_t)id + 1);
    if (!map->index_plus_one.items[id]) {
        vector_push(&map->amounts, (struct amount){0});
        map->index_plus_one.items[id] = map->amounts.count;
    }
    return &map->amounts.items[map->index_plus_one.items[id] - 1];
}

static inline void amount_map_add(struct amount_map *map, uint32_t id, struct amount more) {
    if (!amount_is_empty(more))
        amount_add(amount_map_at(map, id), more);
}
