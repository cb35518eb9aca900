// Interned strings: equal strings share one id and one address, which never moves. A zeroed pool is
// ready, and id 0 is always "".
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "base/vector.h"

typedef uint32_t string_id;

struct string_pool {
    struct arena arena;
    VECTOR(const char *) strings; // by id - 1
    struct id_table index;
};

void string_pool_deinit(struct string_pool *pool);
// A pool with the same ids, which can grow on its own. `pool` must outlast it.
struct string_pool string_pool_borrow(const struct string_pool *pool);
// NULL counts as "".
string_id string_pool_intern(struct string_pool *pool, const char *string);
// Stops at a NUL among the bytes.
string_id string_pool_intern_bytes(struct string_pool *pool, const char *bytes, size_t length);

static inline const char *string_pool_get(const struct string_pool *pool, string_id id) {
    return id ? pool->strings.items[id - 1] : "";
}

// The pool's own copy.
static inline const char *string_pool_keep(struct string_pool *pool, const char *string) {
    return string_pool_get(pool, string_pool_intern(pool, string));
}

// One more than the largest id.
static inline size_t string_pool_count(const struct string_pool *pool) {
    return pool->strings.count + 1;
}
