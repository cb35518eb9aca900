// Growable arrays. A zeroed vector is empty; growing one moves its items.
//
//     SCOPED_VECTOR(uint32_t) ids = {0};
//     vector_push(&ids, 7);
//     vector_for_each (id, &ids)
//         use(*id);
#pragma once

#include "base/memory.h"
#include "base/scope.h"

#include <string.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }
#define SCOPED_VECTOR(type) SCOPED(free_at_scope_end) VECTOR(type)
// For a typedef of a VECTOR, and nothing else.
#define SCOPED_LIST(list_type)                                                                     \
    _Static_assert(offsetof(list_type, items) == 0, "not a vector");                               \
    SCOPED(free_at_scope_end) list_type

static inline void *vector_grow_(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    if (LIKELY(wanted <= *capacity))
        return items;
    *capacity = MAX(wanted, MAX(2 * *capacity, 8));
    return reallocate_array(items, *capacity, item_size);
}

static inline void *vector_resize_(void *items, size_t *count, size_t *capacity, size_t wanted,
                                   size_t item_size) {
    char *bytes = vector_grow_(items, capacity, wanted, item_size);
    if (wanted > *count)
        memset(bytes + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return bytes;
}

#define vector_reserve(vector, wanted)                                                             \
    ((vector)->items =                                                                             \
         vector_grow_((vector)->items, &(vector)->capacity, wanted, sizeof *(vector)->items))

// New items are zeroed.
#define vector_resize(vector, wanted)                                                              \
    ((vector)->items = vector_resize_((vector)->items, &(vector)->count, &(vector)->capacity,      \
                                      wanted, sizeof *(vector)->items))

#define vector_push(vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);                                      \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    } while (0)

// Overwrites `to`, without freeing it.
#define vector_copy(to, from)                                                                      \
    do {                                                                                           \
        size_t size_ = (from)->count * sizeof *(from)->items;                                      \
        (to)->items =                                                                              \
            size_ ? memcpy(reallocate_array(NULL, size_, 1), (from)->items, size_) : NULL;         \
        (to)->count = (to)->capacity = (from)->count;                                              \
    } while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_for_each(item, vector)                                                              \
    for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count;     \
         item++)

#define vector_sort(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)   \
                     : (void)0)

#define vector_deinit(vector)                                                                      \
    (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

// A binary search: how many items meet the condition, where all that do come first.
#define count_leading(item, items, count, condition)                                               \
    ({                                                                                             \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (count); low_ < high_;) {                                              \
            size_t middle_ = low_ + (high_ - low_) / 2;                                            \
            __auto_type item = &(items)[middle_];                                                  \
            if (condition)                                                                         \
                low_ = middle_ + 1;                                                                \
            else                                                                                   \
                high_ = middle_;                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })
#define vector_count_leading(item, vector, condition)                                              \
    count_leading(item, (vector)->items, (vector)->count, condition)
