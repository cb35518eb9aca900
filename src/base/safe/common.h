// Small macros for all code. Safe in a signal handler: no lock, no allocation, no exit.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
// For the path of a sample, where every return that follows a system call is mispredicted.
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNUSED __attribute__((unused))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// These evaluate an argument twice.
#undef MIN
#undef MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for qsort.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

// `alignment` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

// Spreads every input bit over the result, for hashing integers.
static inline uint64_t hash_u64(uint64_t value) {
    __uint128_t product = (__uint128_t)(value ^ 0x2d358dccaa6c78a5u) * 0x9e3779b97f4a7c15u;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t value) {
    return hash_u64(hash + hash_u64(value));
}
