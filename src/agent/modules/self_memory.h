// The walker's view of the agent's own process. Runs in the signal handler: no lock, no allocation,
// no exit.
//
// SIGSEGV stays the program's, so a read that might fault is checked with the kernel first.
#pragma once

#include "base/safe/program_memory.h"

// The pages found readable during one walk.
struct checked_pages {
    uint64_t entries[128]; // a page's address plus the walk's number
    uint64_t walk;
};

struct self_memory {
    struct memory memory;
    struct checked_pages *checked;
};

// Whether the check works here. Some emulators get it wrong.
bool self_memory_test(void);

// Begins a walk. The stack from `sp` to `stack_end` needs no checks if sp is inside it.
struct self_memory self_memory_begin(struct checked_pages *checked, uint64_t sp,
                                     uint64_t stack_start, uint64_t stack_end);
