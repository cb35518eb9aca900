// Samples allocations, for the wrappers of every allocator. They call it outside the handler.
//
// A thread's small requests form one run of bytes, which is cut into strata. One byte of each is
// drawn at random, and the block that holds it stands for the whole stratum. A large block stands
// for itself, unless they come too fast. Either way the weights are unbiased.
#pragma once

#include "agent/memory/blocks.h"

// How often one class of sizes is sampled.
struct allocation_pace {
    uint32_t doublings; // of the mean gap between samples
    uint32_t sample_count;
    int64_t window_start_ns;
    int64_t cost_ns;      // of the window's samples
    uint64_t total_bytes; // that all samples so far stand for
};

struct allocation_sampler {
    int64_t bytes_left;    // up to the drawn byte
    int64_t stratum_bytes; // 0 before the first
    int64_t rest_bytes;    // of the stratum, from the drawn byte on
    uint64_t random;
    struct allocation_pace paces[2]; // small and large
    bool is_in_python_arena;
};

extern __thread struct allocation_sampler allocation_sampler
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

// The one test that every allocation pays for. If it holds, call allocation_sample() afterwards.
static inline bool allocation_is_due(size_t size) {
    return UNLIKELY(size >= LARGE_BLOCK_BYTES ||
                    (allocation_sampler.bytes_left -= (int64_t)size) < 0);
}

// Returns `address`, which is NULL if the request was refused.
void *allocation_sample(void *address, size_t size, enum allocator allocator);

// Before the block is given back, or another thread might be given its address first. If it was
// sampled and `forgotten` is not NULL, that gets what allocation_restore() needs.
void allocation_forget_sampled(const void *address, struct sampled_block *forgotten);

static inline void allocation_forget(const void *address, struct sampled_block *forgotten) {
    if (UNLIKELY(blocks_may_hold(address)))
        allocation_forget_sampled(address, forgotten);
}

// After a realloc or mremap that failed. `forgotten` had the address 0 before allocation_forget().
void allocation_restore(const struct sampled_block *forgotten);
// Before mremap. The address of the result is 0 unless a whole sampled mapping is there.
struct sampled_block allocation_forget_mapping(uint64_t start, uint64_t size);
// Before pages are unmapped or replaced, which may be part of a mapping or several.
void allocation_forget_pages(uint64_t start, uint64_t size);

// False without memory. `has_ended_work` may be NULL.
bool allocations_init(bool (*has_ended_work)(void));
void allocations_add_static(uint64_t start, uint64_t size);
// Says that allocations are missed, and why, in the stream of each process.
void allocations_note_gap(const char *message);
void allocations_at_end(void);
