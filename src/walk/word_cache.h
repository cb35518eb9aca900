// A cache from one 64-bit word to another, shared by threads and their signal handlers. Runs in the
// signal handler: no lock, no allocation, no exit.
//
// An entry holds the value and key ^ value. A reader that meets a half-written entry computes a key
// that is not its own, so it misses and never gets another key's value.
//
// It uses only as many of its sets as it needs, since a look-up waits mostly for the processor's
// own caches.
#pragma once

#include "base/safe/common.h"

#include <stdatomic.h>

enum { WORD_CACHE_FIRST_SETS = 256, WORD_CACHE_MAX_DOUBLINGS = 4, WORD_CACHE_WAYS = 4 };

struct word_cache_entry {
    _Atomic uint64_t key_xor_value;
    _Atomic uint64_t value; // never 0 in use
};

// Zeroed, it is empty. A set is one cache line.
struct word_cache {
    struct word_cache_entry sets[WORD_CACHE_FIRST_SETS << WORD_CACHE_MAX_DOUBLINGS]
                                [WORD_CACHE_WAYS];
    _Atomic uint32_t doublings;
    _Atomic uint32_t eviction_count;
    uint8_t padding[56]; // so that the sets of a second cache are cache lines too
};

// For many look-ups in a row.
struct word_cache_view {
    struct word_cache *cache;
    uint64_t set_mask;
};

static inline struct word_cache_view word_cache_view(struct word_cache *cache) {
    uint32_t doublings = atomic_load_explicit(&cache->doublings, memory_order_relaxed);
    return (struct word_cache_view){cache, (WORD_CACHE_FIRST_SETS << doublings) - 1};
}

static inline struct word_cache_entry *word_cache_set_(struct word_cache_view view, uint64_t key) {
    return view.cache->sets[key * 0x9e3779b97f4a7c15u >> 48 & view.set_mask];
}

// 0 on a miss. No branch depends on which way holds the key: it could not be predicted.
static inline uint64_t word_cache_view_get(struct word_cache_view view, uint64_t key) {
    struct word_cache_entry *set = word_cache_set_(view, key);
    uint64_t found = 0;
#pragma GCC unroll 4
    for (int way = WORD_CACHE_WAYS - 1; way >= 0; way--) { // an empty way looks like key 0
        uint64_t value = atomic_load_explicit(&set[way].value, memory_order_acquire);
        uint64_t stored = atomic_load_explicit(&set[way].key_xor_value, memory_order_relaxed);
        found = (stored ^ value) == key ? value : found;
    }
    return found;
}

static inline uint64_t word_cache_get(struct word_cache *cache, uint64_t key) {
    return word_cache_view_get(word_cache_view(cache), key);
}

static inline void word_cache_note_eviction_(struct word_cache *cache) {
    enum { EVICTIONS_PER_DOUBLING = 64 };
    uint32_t doublings = cache->doublings;
    if (doublings < WORD_CACHE_MAX_DOUBLINGS &&
        ++cache->eviction_count % EVICTIONS_PER_DOUBLING == 0)
        atomic_compare_exchange_strong(&cache->doublings, &doublings, doublings + 1);
}

// The key's own entry, else one that is empty or that a doubling has left in the wrong set.
static inline struct word_cache_entry *word_cache_place_(struct word_cache *cache, uint64_t key) {
    struct word_cache_view view = word_cache_view(cache);
    struct word_cache_entry *set = word_cache_set_(view, key), *spare = NULL;
    for (struct word_cache_entry *entry = set; entry < set + WORD_CACHE_WAYS; entry++) {
        uint64_t value = entry->value, held_key = entry->key_xor_value ^ value;
        if (held_key == key)
            return entry;
        if (!value || word_cache_set_(view, held_key) != set)
            spare = entry;
    }
    if (spare)
        return spare;
    word_cache_note_eviction_(cache); // which may give the key another set
    return &word_cache_set_(word_cache_view(cache), key)[hash_u64(key) % WORD_CACHE_WAYS];
}

static inline void word_cache_store_(struct word_cache_entry *entry, uint64_t key, uint64_t value) {
    atomic_store_explicit(&entry->key_xor_value, key ^ value, memory_order_relaxed);
    atomic_store_explicit(&entry->value, value, memory_order_release);
}

static inline void word_cache_put(struct word_cache *cache, uint64_t key, uint64_t value) {
    word_cache_store_(word_cache_place_(cache, key), key, value);
}

// Adds one to the key's value, which begins at 0, and returns it. Threads may lose each other's.
static inline uint64_t word_cache_count(struct word_cache *cache, uint64_t key) {
    struct word_cache_entry *entry = word_cache_place_(cache, key);
    uint64_t value = entry->value;
    value = (entry->key_xor_value ^ value) == key ? value + 1 : 1;
    word_cache_store_(entry, key, value);
    return value;
}
