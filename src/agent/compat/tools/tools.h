// What the libraries for ITT, NVTX and Kokkos share. Without the agent they do nothing.
#pragma once

#include "agent/compat/tool_table.h"
#include "base/safe/common.h"

#include <auger.h>

#define EXPORTED __attribute__((visibility("default")))

// NULL without the agent.
const struct tool_table *agent_tools(void);

// A set of names, each with a block of memory that lasts for ever. Zeroed, it is empty.
struct name_set {
    struct named_block *_Atomic buckets[4096];
};

// The block of that name. If it is new, `fill` gets it zeroed, with a lasting copy of the name.
// NULL without memory.
void *name_set_get(struct name_set *set, const char *name, size_t block_bytes,
                   void (*fill)(void *block, const char *name));
