// A fixed-size cache from one 64-bit word to another, shared by threads and their signal handlers.
// Runs in the signal handler: no lock, no allocation, no exit.
//
// An entry holds the value and key ^ value. A reader that meets a half-written entry computes a key
// that is not its own, so it misses and never gets another key's value.
#pragma once

#include "base/safe/common.h"

#include <stdatomic.h>

enum { WORD_CACHE_SET_BITS = 12, WORD_CACHE_WAYS = 4 };

struct word_cache_entry {
    _Atomic uint64_t key_xor_value;
    _Atomic uint64_t value; // never 0 in use
};

// Zeroed, it is empty. A set is one cache line.
struct word_cache {
    struct word_cache_entry sets[1 << WORD_CACHE_SET_BITS][WORD_CACHE_WAYS];
};

static inline struct word_cache_entry *word_cache_set_(struct word_cache *cache, uint64_t key) {
    return cache->sets[key * 0x9e3779b97f4a7c15u >> (64 - WORD_CACHE_SET_BITS)];
}

// 0 on a miss.
static inline uint64_t word_cache_get(struct word_cache *cache, uint64_t key) {
    struct word_cache_entry *set = word_cache_set_(cache, key);
    for (int way = 0; way < WORD_CACHE_WAYS; way++) {
        uint64_t value = atomic_load_explicit(&set[way].value, memory_order_acquire);
        if ((atomic_load_explicit(&set[way].key_xor_value, memory_order_relaxed) ^ value) == key)
            return value;
    }
    return 0;
}

static inline void word_cache_put(struct word_cache *cache, uint64_t key, uint64_t value) {
    struct word_cache_entry *set = word_cache_set_(cache, key);
    struct word_cache_entry *entry = &set[hash_u64(key) % WORD_CACHE_WAYS];
    for (int way = 0; way < WORD_CACHE_WAYS; way++) {
        uint64_t old_value = set[way].value;
        if (!old_value || (set[way].key_xor_value ^ old_value) == key) {
            entry = &set[way];
            break;
        }
    }
    atomic_store_explicit(&entry->key_xor_value, key ^ value, memory_order_relaxed);
    atomic_store_explicit(&entry->value, value, memory_order_release);
}
