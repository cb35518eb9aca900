// The one way in which the walker reads a program's memory, whether from inside it or from outside.
// Runs in the signal handler: no lock, no allocation, no exit.
#pragma once

#include "base/safe/common.h"

#include <string.h>

struct address_range {
    uint64_t start;
    uint64_t end;
};

enum { VOUCHED_PYTHON_DATA, VOUCHED_PYTHON_FRAMES, VOUCHED_COUNT };

struct memory {
    // Returns where these bytes can be loaded from until the walk ends, or NULL if they are not
    // all readable. Inside the program that is the address itself; outside, a copy.
    const void *(*view)(struct memory *memory, uint64_t address, size_t size);
    // The same for a module's constant tables, which are large and of which little is read. The
    // view lasts while the module is loaded. The range may span a hole between two segments.
    const void *(*view_tables)(struct memory *memory, uint64_t address, size_t size);
    // A range known to be readable at `window_bytes`, normally the live part of the stack.
    uint64_t window_start;
    uint64_t window_end;
    const uint8_t *window_bytes;
    // What the walker knows to be mapped during this walk, which its own memory need not check.
    struct address_range vouched[VOUCHED_COUNT];
    bool is_own; // a view is then the address itself
};

static inline const void *memory_view(struct memory *memory, uint64_t address, size_t size) {
    if (LIKELY(address >= memory->window_start && address < memory->window_end &&
               size <= memory->window_end - address))
        return memory->window_bytes + (address - memory->window_start);
    if (address + size < address)
        return NULL;
    for (size_t i = 0; memory->is_own && i < VOUCHED_COUNT; i++)
        if (address >= memory->vouched[i].start && address + size <= memory->vouched[i].end)
            return (const void *)address;
    return memory->view(memory, address, size);
}

static inline const void *memory_window_at(const struct memory *memory, uint64_t address) {
    return (const void *)(address + ((uintptr_t)memory->window_bytes - memory->window_start));
}

// The word must lie inside the window.
static inline uint64_t memory_window_word(const struct memory *memory, uint64_t address) {
    uint64_t word;
    memcpy(&word, memory_window_at(memory, address), sizeof word);
    return word;
}

static inline bool memory_read(struct memory *memory, uint64_t address, void *out, size_t size) {
    const void *bytes = memory_view(memory, address, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes != NULL;
}

static inline bool memory_read_word(struct memory *memory, uint64_t address, uint64_t *word) {
    return memory_read(memory, address, word, sizeof *word);
}

// These two give 0 where the memory is unreadable.
static inline uint64_t memory_word(struct memory *memory, uint64_t address) {
    uint64_t word = 0;
    memory_read_word(memory, address, &word);
    return word;
}

static inline uint32_t memory_u32(struct memory *memory, uint64_t address) {
    uint32_t value = 0;
    memory_read(memory, address, &value, sizeof value);
    return value;
}
