#include "base/string_pool.h"

void string_pool_deinit(struct string_pool *pool) {
    arena_deinit(&pool->arena);
    vector_deinit(&pool->strings);
    id_table_deinit(&pool->index);
}

struct string_pool string_pool_borrow(const struct string_pool *pool) {
    struct string_pool copy = {.index = id_table_copy(&pool->index)};
    vector_copy(&copy.strings, &pool->strings);
    return copy;
}

string_id string_pool_intern(struct string_pool *pool, const char *string) {
    return string ? string_pool_intern_bytes(pool, string, strlen(string)) : 0;
}

string_id string_pool_intern_bytes(struct string_pool *pool, const char *bytes, size_t length) {
    length = length ? strnlen(bytes, length) : 0;
    if (!length)
        return 0;
    uint64_t hash = hash_bytes(bytes, length);
    struct id_search search = id_table_search(&pool->index, hash);
    for (string_id id; id_search_next(&search, &id);) {
        const char *known = string_pool_get(pool, id);
        if (strncmp(known, bytes, length) == 0 && !known[length])
            return id;
    }
    vector_push(&pool->strings, arena_copy(&pool->arena, bytes, length));
    id_table_add(&pool->index, hash, pool->strings.count);
    return pool->strings.count;
}
